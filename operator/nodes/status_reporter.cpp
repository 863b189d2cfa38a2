#include "operator/nodes/status_reporter.hpp"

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

/// The least time between two looks at one object.
constexpr std::chrono::milliseconds kStatusPace{50};
/// How long a status waits for its nodes' patches, so that it neither competes with them nor is written
/// twice.
constexpr std::chrono::seconds kStatusPatience{2};

constexpr runtime::Metrics::Name kSourceReady{"lb_operator_source_ready",
                                              "1 if the source's Ready condition is true."};
constexpr runtime::Metrics::Name kSourceFrozen{"lb_operator_source_frozen",
                                               "1 if the source keeps what it has and changes nothing."};

runtime::MetricLabels source_labels(const kube::Resource& kind, const std::string& key) {
  const auto slash = key.find('/');
  return {{"kind", std::string(kind.kind)},
          {"namespace", slash == std::string::npos ? "" : key.substr(0, slash)},
          {"name", key.substr(slash + 1)}};
}

/// Not ready, but only because work is under way.
bool is_under_way(const api::Verdict& ready) {
  return ready.reason == "Marking" || ready.reason == "Progressing";
}

}  // namespace

StatusReporter::StatusReporter(runtime::Environment& environment, NodeController& nodes, Source::Stage stage,
                               const kube::Resource& kind, Access access)
    : environment_(environment),
      nodes_(nodes),
      kind_(kind),
      access_(std::move(access)),
      name_(boost::algorithm::to_lower_copy(std::string(kind.kind))),
      controller_(environment, name_, kind.kind, environment.workers,
                  [this](const auto& item) { return reconcile(item); }) {
  nodes.on_source(stage, [this](Source& source) { touch(source.key()); });
  auto& pending = environment.metrics.gauge(
      {"lb_operator_pending_statuses", "Objects whose status may be out of date."}, {{"controller", name_}});
  environment.metrics.before_scrape([this, &pending] {
    pending.Set(static_cast<double>(
        std::ranges::count_if(paces_, [](const auto& entry) { return entry.second.touched; })));
  });
  // No key comes in before the nodes have started.
  controller_.start();
}

void StatusReporter::touch(const std::string& key) {
  if (!nodes_.started()) return;
  Pace& pace = paces_[key];
  pace.touched = true;
  controller_.enqueue_after(key, pace.last_look + kStatusPace - std::chrono::steady_clock::now());
}

http::Task<runtime::Outcome> StatusReporter::reconcile(const workqueue::Queue::Item& item) {
  const std::string id = source_id(kind_, item.key());
  const Board& board = nodes_.board();
  const auto object = access_.find(item.key());
  const Source* const source = board.find(id);
  const runtime::MetricLabels labels = source_labels(kind_, item.key());
  if (!object || source == nullptr) {
    paces_.erase(item.key());
    environment_.metrics.remove_gauge(kSourceReady, labels);
    environment_.metrics.remove_gauge(kSourceFrozen, labels);
    co_return runtime::Settled();
  }

  Pace& pace = paces_[item.key()];
  const auto now = std::chrono::steady_clock::now();
  if (board.is_busy(id)) {
    if (!pace.busy_since) pace.busy_since = now;
    if (now < *pace.busy_since + kStatusPatience) {
      co_return runtime::CheckAgain{*pace.busy_since + kStatusPatience - now};
    }
  }
  pace = {.last_look = now};

  std::optional<Status> status = access_.describe(*object, board);
  if (!status) co_return runtime::Settled();
  environment_.metrics.gauge(kSourceReady, labels).Set(status->conditions.back().verdict.ok ? 1 : 0);
  environment_.metrics.gauge(kSourceFrozen, labels).Set(source->frozen() ? 1 : 0);
  if (!board.is_busy(id)) announce_activity(*object);
  co_return co_await write(object, std::move(*status));
}

http::Task<runtime::Outcome> StatusReporter::write(std::shared_ptr<const api::CustomObject> object,
                                                   Status status) {
  status.fields["observedGeneration"] = object->generation;
  status.fields["conditions"] = api::conditions_json(status.conditions, object->status, object->generation,
                                                     std::chrono::system_clock::now());
  boost::json::object changes = api::merge_patch_between(object->status, status.fields);
  if (changes.empty()) co_return runtime::Settled();

  // The status subresource ignores a wrong uid, so only the version keeps this off a namesake.
  const boost::json::object patch{
      {"metadata", boost::json::object{{"resourceVersion", object->resource_version}}},
      {"status", std::move(changes)}};
  auto reply = co_await environment_.client.merge_patch({kind_, object->ns, object->name, "status"},
                                                        boost::json::serialize(patch));
  if (reply) {
    announce_readiness(*object, status.conditions.back().verdict);
    access_.learn(std::move(*reply));
    co_return runtime::Settled();
  }
  // The watch will bring the newer version, or the deletion.
  if (reply.error().conflict()) co_return runtime::CheckAgain{std::chrono::seconds(1)};
  if (reply.error().not_found()) {
    const auto live =
        co_await environment_.client.get({kind_, object->ns, object->name}, {kube::Detail::Metadata});
    if (!live && live.error().not_found()) co_return runtime::Settled();
    reply.error().message =
        "cannot write its status, as the CRD has no status subresource; run "
        "`lb-operator crds | kubectl apply --server-side --force-conflicts -f -`";
  }
  co_return runtime::Retry{std::move(reply.error())};
}

/// One Event for all the nodes: one for each would double the writes of a large change.
void StatusReporter::announce_activity(const api::CustomObject& object) {
  const auto announce = [&](std::string_view reason, std::string_view verb, const NodeNames& names) {
    if (names.empty()) return;
    environment_.events.normal({kind_, object}, reason,
                               std::format("{} {}: {}", verb, api::counted(names.size(), "node"),
                                           api::sample_of({names.begin(), names.end()})));
  };
  const Activity activity = nodes_.take_activity(source_id(kind_, object.key()));
  announce("NodesMarked", "marked", activity.marked);
  announce("NodesReleased", "released", activity.released);
}

void StatusReporter::announce_readiness(const api::CustomObject& before, const api::Verdict& ready) {
  const std::optional<api::Verdict> was = api::find_condition(before.status, "Ready");
  if ((was && was->reason == ready.reason) || is_under_way(ready)) return;
  const runtime::Subject subject(kind_, before);
  const std::string title = subject.to_string();
  if (!ready.ok) {
    log::warn({.controller = name_, .object = title, .reason = ready.reason}, ready.message);
    environment_.events.warning(subject, ready.reason, ready.message);
  } else if (was && !was->ok && !is_under_way(*was)) {
    log::info({.controller = name_, .object = title, .reason = "Recovered"}, "ready: " + ready.message);
  }
}

}  // namespace lbo::nodes
