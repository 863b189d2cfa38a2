#include "operator/nodes/patch_reporter.hpp"

#include <format>

#include "operator/api/text.hpp"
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

void PatchReporter::patched(const api::Node& node, const PatchSummary& summary, http::Duration took) {
  successes_.Increment();
  latency_.Observe(runtime::to_seconds(took));
  if (summary.purpose == Purpose::RepairDrift) drift_repairs_.Increment();
  log::info({"node", summary.object, node.name, summary.reason()}, summary.line);
  for (const Notice& notice : summary.notices) {
    events_.warning({api::kNodes, node}, notice.reason, notice.note);
  }
}

void PatchReporter::not_patched(const api::Node& node, const PatchSummary& summary,
                                const kube::Error& error) {
  if (error.dry_run()) {
    log::info({"node", summary.object, node.name, "DryRun"}, summary.line + " [dry run, not sent]");
  } else {
    (error.conflict() || error.not_found() ? conflicts_ : errors_).Increment();
  }
}

void PatchReporter::note_activity(const Board& board, const api::Node& before, const api::Node& after,
                                  const Plan& plan) {
  const auto old_ledger = read_ledger(before.ledger);
  const auto new_ledger = read_ledger(after.ledger);
  for (const std::string& id : plan.sources) {
    const bool held = *old_ledger && (*old_ledger)->sources.contains(id);
    const bool holds_now = *new_ledger && (*new_ledger)->sources.contains(id);
    if (held == holds_now || board.find(id) == nullptr) continue;
    Activity& activity = activity_[id];
    (holds_now ? activity.marked : activity.released).insert(after.name);
  }
}

void PatchReporter::announce_activity(const Board& board, const std::string& id) {
  if (board.is_busy(id)) return;
  const auto activity = activity_.extract(id);
  if (activity.empty()) return;
  const Source& source = *board.find(id);
  const auto announce = [&](std::string_view reason, std::string_view verb, const NodeNames& names) {
    if (names.empty()) return;
    events_.normal({source.kind(), source.object()}, reason,
                   std::format("{} {}: {}", verb, api::counted(names.size(), "node"),
                               api::sample_of({names.begin(), names.end()})));
  };
  announce("NodesMarked", "marked", activity.mapped().marked);
  announce("NodesReleased", "released", activity.mapped().released);
}

void PatchReporter::contested(const api::Node& node, const Contest& contest) {
  const std::string note = contest.to_string() + "; it is repaired less and less often until that stops";
  log::warn({"node", source_title(contest.source), node.name, "MarkContested"}, note);
  events_.warning({api::kNodes, node}, "MarkContested", note);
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
