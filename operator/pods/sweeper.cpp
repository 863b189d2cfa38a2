#include "operator/pods/sweeper.hpp"

#include <algorithm>
#include <format>

#include "operator/api/text.hpp"
#include "operator/pods/cluster_scan.hpp"
#include "operator/pods/witness.hpp"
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

Instant steady_now() {
  return std::chrono::steady_clock::now();
}

prometheus::Counter& cleaned_counter(runtime::Metrics& metrics, Fault fault) {
  return metrics.counter(kPodsCleaned, {{"reason", std::string(to_string(fault))}});
}

void warn_of_failure(const Pod& pod, const kube::Error& error) {
  log::warn({.controller = kSweeperName, .object = "Pod " + pod.key(), .reason = "CleanupFailed"},
            "seems to dangle, but is kept: " + error.message);
}

}  // namespace

Sweeper::Sweeper(runtime::Environment& environment, const informer::Indexer<Pod>& pods,
                 CleanupOptions options, Survey survey)
    : environment_(environment),
      pods_(pods),
      options_(std::move(options)),
      survey_(std::move(survey)),
      own_suspects_(options_.grace),
      foreign_suspects_(options_.grace),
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
  std::vector<Suspicion> found;
  for (const PodPtr& pod : pods_.all()) {
    const Surroundings surroundings = survey_(*pod);
    for (const Fault fault : faults_of(*pod, surroundings)) {
      found.push_back({pod, fault, surroundings.load_balancer_uid});
    }
  }
  // A DaemonSet without our labels is in no cache. Its pods' grace must not run while it exists.
  Witness witness(environment_.client);
  std::vector<Suspicion> upheld;
  for (Suspicion& suspicion : found) {
    kube::Result<bool> holds = true;
    if (suspicion.fault == Fault::DaemonSetGone) holds = co_await witness.confirms(suspicion);
    if (!holds) warn_of_failure(*suspicion.pod, holds.error());
    if (holds.value_or(false)) upheld.push_back(std::move(suspicion));
  }
  co_return runtime::CheckAgain{co_await act_on(std::move(upheld), own_suspects_, witness)};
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
  Witness witness(environment_.client);
  const http::Duration wait = co_await act_on(std::move(scan->suspicions), foreign_suspects_, witness);
  // Each of these sweeps lists every pod, so suspects that fall due one by one must share them.
  co_return runtime::CheckAgain{std::max(wait, std::min(options_.grace, options_.interval))};
}

http::Task<http::Duration> Sweeper::act_on(std::vector<Suspicion> found, Suspects& suspects,
                                           Witness& witness) {
  const Instant began = steady_now();
  const std::vector<Suspicion> due = suspects.review(std::move(found), began);
  const Pod* deleted = nullptr;
  for (const Suspicion& suspicion : due) {
    if (suspicion.pod.get() == deleted) continue;
    if (budget_.exhausted(steady_now())) {
      suspects.postpone(suspicion, budget_.renews_at());
      continue;
    }
    const auto removed = co_await remove_if_confirmed(suspicion, witness);
    // The pod has changed or gone, and the next sweep judges it as it is then.
    if (!removed && (removed.error().conflict() || removed.error().not_found())) continue;
    suspects.postpone(suspicion, steady_now() + options_.interval);
    if (removed.value_or(false)) deleted = suspicion.pod.get();
    if (!removed && !removed.error().dry_run()) warn_of_failure(*suspicion.pod, removed.error());
  }
  const Instant ended = steady_now();
  const Instant next = suspects.next_due(began).value_or(ended + options_.interval);
  co_return std::clamp(next - ended, http::Duration::zero(), options_.interval);
}

http::Task<kube::Result<bool>> Sweeper::remove_if_confirmed(const Suspicion& suspicion, Witness& witness) {
  auto confirmed = co_await witness.confirms(suspicion);
  if (!confirmed || !*confirmed) co_return confirmed;

  const Pod& pod = *suspicion.pod;
  const auto removed =
      co_await environment_.client.remove({api::kPods, pod.ns, pod.name}, {pod.uid, pod.resource_version});
  if (!removed) co_return std::unexpected(removed.error());
  budget_.spend(steady_now());
  announce(suspicion);
  co_return true;
}

void Sweeper::announce(const Suspicion& suspicion) {
  const runtime::Subject subject(api::kPods, *suspicion.pod);
  const std::string_view reason = to_string(suspicion.fault);
  const std::string text = "Deleted, since " + explain(suspicion.fault, *suspicion.pod);
  log::info({.controller = kSweeperName, .object = subject.to_string(), .reason = reason}, text);
  environment_.events.normal(subject, reason, text);
  cleaned_counter(environment_.metrics, suspicion.fault).Increment();
}

}  // namespace lbo::pods
