#include "operator/nodes/patch_reporter.hpp"

#include <format>

#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::nodes {
namespace {

prometheus::Counter& patch_counter(runtime::Metrics& metrics, const std::string& result) {
  return metrics.counter({"lb_operator_node_patches_total", "Node patches by result."}, {{"result", result}});
}

}  // namespace

PatchReporter::PatchReporter(runtime::Environment& environment)
    : events_(environment.events),
      successes_(patch_counter(environment.metrics, "success")),
      conflicts_(patch_counter(environment.metrics, "conflict")),
      errors_(patch_counter(environment.metrics, "error")),
      drift_repairs_(
          environment.metrics.counter({"lb_operator_drift_repairs_total",
                                       "Patches that put back what someone else had removed or changed."})),
      latency_(
          environment.metrics.histogram({"lb_operator_event_to_patch_seconds",
                                         "Time from the change that calls for a node patch to its reply."})) {
}

void PatchReporter::patched(const api::Node& node, const Narrative& narrative,
                            std::chrono::steady_clock::time_point since) {
  successes_.Increment();
  latency_.Observe(runtime::to_seconds(std::chrono::steady_clock::now() - since));
  if (narrative.reason == kDriftRepaired) drift_repairs_.Increment();
  log::info({"node", narrative.object, node.name, narrative.reason}, narrative.line);
  for (const Notice& notice : narrative.notices) {
    events_.warning({api::kNodes, node}, notice.reason, notice.note);
  }
}

void PatchReporter::not_patched(const api::Node& node, const Narrative& narrative, const kube::Error& error) {
  if (error.dry_run()) {
    log::info({"node", narrative.object, node.name, "DryRun"}, narrative.line + " [dry run, not sent]");
  } else {
    (error.conflict() || error.not_found() ? conflicts_ : errors_).Increment();
  }
}

void PatchReporter::unreadable_ledger(const api::Node& node, const std::string& why) {
  if (!unreadable_.insert(node.name).second) return;
  const std::string note = std::format(
      "cannot read the annotation {}: {}. Nothing is removed from this node; upgrade lb-operator, or "
      "remove the annotation",
      api::kLedgerAnnotation, why);
  log::warn({.controller = "node", .node = node.name, .reason = "LedgerUnreadable"}, note);
  events_.warning({api::kNodes, node}, "LedgerUnreadable", note);
}

}  // namespace lbo::nodes
