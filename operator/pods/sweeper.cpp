#include "operator/pods/sweeper.hpp"

#include <algorithm>
#include <format>

#include "operator/api/text.hpp"
#include "operator/pods/cluster_scan.hpp"
#include "operator/pods/live_check.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::pods {

namespace {

constexpr const char* kSweeperName = "pod-cleanup";
/// The queue's two keys.
constexpr const char* kOwnSweep = "own";
constexpr const char* kClusterSweep = "cluster";
/// A sweep reads every pod of ours, so a burst of events shares one.
constexpr auto kGatherEvents = std::chrono::milliseconds(100);

constexpr runtime::Metrics::Name kPodsCleaned{"lb_operator_pods_cleaned_total", "Dangling pods deleted."};
constexpr runtime::Metrics::Name kOrphansKept{"lb_operator_orphaned_pods",
                                              "Ownerless DaemonSet pods of others that the last sweep kept."};

prometheus::Counter& cleaned_counter(runtime::Metrics& metrics, Fault fault) {
  return metrics.counter(kPodsCleaned, {{"reason", std::string(to_string(fault))}});
}

void warn_of_failure(const Pod& pod, const kube::Error& error) {
  log::warn({.controller = kSweeperName, .object = "Pod " + pod.key(), .reason = "CleanupFailed"},
            "seems to dangle, but is kept: " + error.message);
}

}  // namespace

Sweeper::Sweeper(runtime::Environment& environment, const informer::Indexer<Pod>& pods,
                 CleanupOptions options, Lookup lookup)
    : environment_(environment),
      pods_(pods),
      options_(std::move(options)),
      lookup_(std::move(lookup)),
      own_graces_(options_.grace),
      foreign_graces_(options_.grace),
      budget_(options_.interval),
      controller_(environment, kSweeperName, "Sweep", 1, [this](const workqueue::Queue::Item& item) {
        return item.key() == kOwnSweep ? sweep_own() : sweep_cluster();
      }) {
  for (const Fault fault : kFaults) cleaned_counter(environment.metrics, fault);
}

void Sweeper::start() {
  if (options_.mode == CleanupOptions::Mode::Off) return;
  controller_.enqueue(kOwnSweep);
  if (options_.mode == CleanupOptions::Mode::Cluster) controller_.enqueue(kClusterSweep);
  controller_.start();
}

void Sweeper::wake() {
  if (options_.mode != CleanupOptions::Mode::Off && pods_.size() > 0) {
    controller_.enqueue_after(kOwnSweep, kGatherEvents);
  }
}

http::Task<runtime::Outcome> Sweeper::sweep_own() {
  std::vector<CleanupCandidate> found;
  for (const PodPtr& pod : pods_.all()) {
    const PodContext context = lookup_(*pod);
    for (const Fault fault : faults_of(*pod, context)) {
      found.push_back({pod, fault, context.load_balancer_uid});
    }
  }
  // A DaemonSet without our labels is in no cache. Its pods' grace must not run while it exists.
  LiveCheck live_check(environment_.client);
  std::vector<CleanupCandidate> upheld;
  for (CleanupCandidate& candidate : found) {
    kube::Result<bool> holds = true;
    if (candidate.fault == Fault::DaemonSetGone) holds = co_await live_check.confirms(candidate);
    if (!holds) warn_of_failure(*candidate.pod, holds.error());
    if (holds.value_or(false)) upheld.push_back(std::move(candidate));
  }
  co_return runtime::CheckAgain{co_await act_on(std::move(upheld), own_graces_, live_check)};
}

http::Task<runtime::Outcome> Sweeper::sweep_cluster() {
  auto scan = co_await scan_cluster(environment_.client, options_.orphans);
  if (!scan) co_return runtime::Retry{scan.error()};

  environment_.metrics.gauge(kOrphansKept).Set(static_cast<double>(scan->kept_orphans));
  if (std::exchange(kept_orphans_, scan->kept_orphans) != scan->kept_orphans && kept_orphans_ > 0) {
    log::warn({.controller = kSweeperName, .reason = "OrphansKept"},
              std::format("keeping {}, such as {}; name them with --pod-cleanup-orphans to have them deleted",
                          api::counted(kept_orphans_, "ownerless DaemonSet pod"), scan->first_kept_orphan));
  }
  LiveCheck live_check(environment_.client);
  const http::Duration wait = co_await act_on(std::move(scan->candidates), foreign_graces_, live_check);
  // Each of these sweeps lists every pod, so candidates that fall due one by one must share them.
  co_return runtime::CheckAgain{std::max(wait, std::min(options_.grace, options_.interval))};
}

http::Task<http::Duration> Sweeper::act_on(std::vector<CleanupCandidate> found, GracePeriods& graces,
                                           LiveCheck& live_check) {
  const Instant began = environment_.clock.now();
  const std::vector<CleanupCandidate> due = graces.review(std::move(found), began);
  const Pod* deleted = nullptr;
  for (const CleanupCandidate& candidate : due) {
    if (candidate.pod.get() == deleted) continue;
    if (budget_.exhausted(environment_.clock.now())) {
      graces.postpone(candidate, budget_.renews_at());
      continue;
    }
    const auto removed = co_await remove_if_confirmed(candidate, live_check);
    // The pod has changed or gone, and the next sweep judges it as it is then.
    if (!removed && (removed.error().conflict() || removed.error().not_found())) continue;
    graces.postpone(candidate, environment_.clock.now() + options_.interval);
    if (removed.value_or(false)) deleted = candidate.pod.get();
    if (!removed && !removed.error().dry_run()) warn_of_failure(*candidate.pod, removed.error());
  }
  const Instant ended = environment_.clock.now();
  const Instant next = graces.next_due(began).value_or(ended + options_.interval);
  co_return std::clamp(next - ended, http::Duration::zero(), options_.interval);
}

http::Task<kube::Result<bool>> Sweeper::remove_if_confirmed(const CleanupCandidate& candidate,
                                                            LiveCheck& live_check) {
  auto confirmed = co_await live_check.confirms(candidate);
  if (!confirmed || !*confirmed) co_return confirmed;

  const Pod& pod = *candidate.pod;
  const auto removed =
      co_await environment_.client.remove({api::kPods, pod.ns, pod.name}, {pod.uid, pod.resource_version});
  if (!removed) co_return std::unexpected(removed.error());
  budget_.spend(environment_.clock.now());
  announce(candidate);
  co_return true;
}

void Sweeper::announce(const CleanupCandidate& candidate) {
  const runtime::Subject subject(api::kPods, *candidate.pod);
  const std::string_view reason = to_string(candidate.fault);
  const std::string text = "Deleted, since " + explain(candidate.fault, *candidate.pod);
  log::info({.controller = kSweeperName, .object = subject.to_string(), .reason = reason}, text);
  environment_.events.normal(subject, reason, text);
  cleaned_counter(environment_.metrics, candidate.fault).Increment();
}

}  // namespace lbo::pods
