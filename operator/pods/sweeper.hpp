#pragma once

#include <functional>

#include "informer/informer.hpp"
#include "operator/pods/cleanup_options.hpp"
#include "operator/pods/suspects.hpp"
#include "operator/runtime/controller.hpp"

namespace lbo::pods {

class Witness;

/// Deletes dangling pods: ours from the cache, and in cluster mode anyone's from paged lists.
class Sweeper {
 public:
  using Survey = std::function<Surroundings(const Pod&)>;

  /// `pods` holds those with our labels.
  Sweeper(runtime::Environment& environment, const informer::Indexer<Pod>& pods, CleanupOptions options,
          Survey survey);

  void start();
  /// To be called when a pod, or anything that the survey reads, has changed.
  void wake();
  /// Sweeps can miss a pod that is adopted and soon orphaned again, so each change of owner is told.
  void owner_changed(const Pod& pod) { own_suspects_.forget(pod.uid); }

 private:
  http::Task<runtime::Outcome> sweep_own();
  http::Task<runtime::Outcome> sweep_cluster();
  /// Returns the time until there is more to do.
  http::Task<http::Duration> act_on(std::vector<Suspicion> found, Suspects& suspects, Witness& witness);
  /// Says whether the pod was deleted.
  http::Task<kube::Result<bool>> remove_if_confirmed(const Suspicion& suspicion, Witness& witness);
  void announce(const Suspicion& suspicion);

  runtime::Environment& environment_;
  const informer::Indexer<Pod>& pods_;
  CleanupOptions options_;
  Survey survey_;
  Suspects own_suspects_;
  Suspects foreign_suspects_;
  DeleteBudget budget_;
  std::size_t kept_orphans_ = 0;
  runtime::Controller controller_;
};

}  // namespace lbo::pods
