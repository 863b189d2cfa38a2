#pragma once

#include <string>
#include <vector>

#include "informer/indexer.hpp"
#include "operator/pods/pod.hpp"

namespace lbo::pods {

struct Workload {
  /// `kDaemonSets` or `kDeployments`.
  kube::Resource resource;
  std::string ns;
  std::string name;
  /// Empty while it does not exist.
  std::string uid;
  std::string revision;
  /// For a Deployment.
  std::size_t replicas = 0;

  [[nodiscard]] bool is_daemon_set() const { return resource == api::kDaemonSets; }
};

/// A workload's pods against those that it should have.
struct CurrentPods {
  /// By node, then name. Without those that are terminating, or on a node that has left the pool.
  std::vector<PodPtr> pods;
  std::size_t wanted = 0;
  std::size_t ready = 0;
  /// The pool's nodes that have no pod of a DaemonSet.
  std::vector<std::string> bare_nodes;
  /// A line for each pod that is missing, not ready or of an older revision. Empty when all is done.
  std::vector<std::string> awaited;
  /// Whether one of those is doing worse than starting.
  bool in_trouble = false;
};

/// `candidates` are the pods with the load balancer's mark, and `pool` the nodes with its label.
[[nodiscard]] CurrentPods current_pods(const Workload& workload, std::vector<PodPtr> candidates,
                                       const informer::KeySet& pool);

}  // namespace lbo::pods
