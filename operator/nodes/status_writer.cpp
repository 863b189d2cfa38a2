#include "operator/nodes/status_writer.hpp"

#include <algorithm>
#include <format>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/serialize.hpp>

#include "operator/api/merge_patch.hpp"
#include "operator/api/text.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::nodes {
namespace {

constexpr runtime::Metrics::Name kSourceReady{"lb_operator_source_ready",
                                              "1 if the source's Ready condition is true."};
constexpr runtime::Metrics::Name kSourceFrozen{"lb_operator_source_frozen",
                                               "1 if the source keeps what it has and changes nothing."};

runtime::MetricLabels source_labels(const kube::Resource& kind, const std::string& key) {
  const auto source = informer::Object::with_key(key);
  return {{"kind", std::string(kind.kind)}, {"namespace", source.ns}, {"name", source.name}};
}

}  // namespace

StatusWriter::StatusWriter(runtime::Environment& environment, const kube::Resource& kind,
                           std::function<void(std::string reply)> learn)
    : environment_(environment),
      kind_(kind),
      learn_(std::move(learn)),
      name_(boost::algorithm::to_lower_copy(std::string(kind.kind))) {
  auto& pending = environment.metrics.gauge(
      {"lb_operator_pending_statuses", "Objects whose status may be out of date."}, {{"controller", name_}});
  environment.metrics.before_scrape([this, &pending] {
    pending.Set(static_cast<double>(
        std::ranges::count_if(timings_, [](const auto& entry) { return entry.second.outdated; })));
  });
}

http::Duration StatusWriter::outdated(const std::string& key) {
  Timing& timing = timings_[key];
  timing.outdated = true;
  return timing.last_look + kInterval - environment_.clock.now();
}

std::optional<http::Duration> StatusWriter::wait_before_write(const std::string& key, bool busy,
                                                              http::Duration interval) {
  const auto now = environment_.clock.now();
  http::Duration wait = outdated(key);
  Timing& timing = timings_[key];
  wait = std::max(wait, timing.last_look + interval - now);
  if (busy) {
    if (!timing.busy_since) timing.busy_since = now;
    wait = std::max(wait, *timing.busy_since + kPatience - now);
  }
  if (wait > http::Duration::zero()) return wait;
  timing = {.last_look = now};
  return std::nullopt;
}

void StatusWriter::forget(const std::string& key) {
  timings_.erase(key);
  environment_.metrics.remove_gauge(kSourceReady, source_labels(kind_, key));
  environment_.metrics.remove_gauge(kSourceFrozen, source_labels(kind_, key));
}

http::Task<runtime::Outcome> StatusWriter::write(const api::CustomObject& object, Status status,
                                                 bool frozen) {
  const runtime::MetricLabels labels = source_labels(kind_, object.key());
  environment_.metrics.gauge(kSourceReady, labels).Set(status.conditions.back().verdict.ok ? 1 : 0);
  environment_.metrics.gauge(kSourceFrozen, labels).Set(frozen ? 1 : 0);

  status.fields["observedGeneration"] = object.generation;
  status.fields["conditions"] =
      api::conditions_json(status.conditions, object.status, object.generation, environment_.clock.wall());
  boost::json::object changes = api::merge_patch_between(object.status, status.fields);
  if (changes.empty()) co_return runtime::Settled();

  // The status subresource ignores a wrong uid, so only the version keeps this off a namesake.
  const boost::json::object patch{
      {"metadata", boost::json::object{{"resourceVersion", object.resource_version}}},
      {"status", std::move(changes)}};
  auto reply = co_await environment_.client.merge_patch({kind_, object.ns, object.name, "status"},
                                                        boost::json::serialize(patch));
  if (reply) {
    announce_readiness(object, status.conditions.back().verdict);
    learn_(std::move(*reply));
    co_return runtime::Settled();
  }
  // The watch will bring the newer version, or the deletion.
  if (reply.error().conflict()) co_return runtime::CheckAgain{std::chrono::seconds(1)};
  if (reply.error().not_found()) {
    const auto live =
        co_await environment_.client.get({kind_, object.ns, object.name}, {kube::Detail::Metadata});
    if (!live && live.error().not_found()) co_return runtime::Settled();
    reply.error().message =
        "cannot write its status, as the CRD has no status subresource; run "
        "`lb-operator crds | kubectl apply --server-side --force-conflicts -f -`";
  }
  co_return runtime::Retry{std::move(reply.error())};
}

void StatusWriter::announce_readiness(const api::CustomObject& before, const api::Verdict& ready) {
  const std::optional<api::Verdict> was = api::find_condition(before.status, "Ready");
  if ((was && was->reason == ready.reason) || ready.under_way) return;
  const runtime::Subject subject(kind_, before);
  const std::string title = subject.to_string();
  if (!ready.ok) {
    log::warn({.controller = name_, .object = title, .reason = ready.reason}, ready.message);
    environment_.events.warning(subject, ready.reason, ready.message);
  } else if (was && !was->ok && !was->under_way) {
    log::info({.controller = name_, .object = title, .reason = "Recovered"}, "ready: " + ready.message);
  }
}

}  // namespace lbo::nodes
