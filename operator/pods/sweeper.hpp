#pragma once

#include <functional>

#include "informer/informer.hpp"
#include "operator/pods/cleanup_options.hpp"
#include "operator/pods/grace_periods.hpp"
#include "operator/runtime/controller.hpp"

namespace lbo::pods {

class LiveCheck;

/// Deletes dangling pods: ours from the cache, and in cluster mode anyone's from paged lists.
class Sweeper {
 public:
  using Lookup = std::function<PodContext(const Pod&)>;

  /// `pods` holds those with our labels.
  Sweeper(runtime::Environment& environment, const informer::Indexer<Pod>& pods, CleanupOptions options,
          Lookup lookup);

  void start();
  /// To be called when a pod, or anything that the lookup reads, has changed.
  void wake();
  /// Sweeps can miss a pod that is adopted and soon orphaned again, so each change of owner is told.
  void owner_changed(const Pod& pod) { own_graces_.forget(pod.uid); }

 private:
  http::Task<runtime::Outcome> sweep_own();
  http::Task<runtime::Outcome> sweep_cluster();
  /// Returns the time until there is more to do.
  http::Task<http::Duration> act_on(std::vector<CleanupCandidate> found, GracePeriods& graces,
                                    LiveCheck& live_check);
  /// Says whether the pod was deleted.
  http::Task<kube::Result<bool>> remove_if_confirmed(const CleanupCandidate& candidate,
                                                     LiveCheck& live_check);
  void announce(const CleanupCandidate& candidate);

  runtime::Environment& environment_;
  const informer::Indexer<Pod>& pods_;
  CleanupOptions options_;
  Lookup lookup_;
  GracePeriods own_graces_;
  GracePeriods foreign_graces_;
  DeleteBudget budget_;
  std::size_t kept_orphans_ = 0;
  runtime::Controller controller_;
};

}  // namespace lbo::pods
