#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "informer/kube/selector.hpp"
#include "operator/pods/pod.hpp"

namespace lbo::pods {

enum class Fault { DaemonSetGone, Orphaned, NodeAffinity, LeftPool };
inline constexpr std::array kFaults{Fault::DaemonSetGone, Fault::Orphaned, Fault::NodeAffinity,
                                    Fault::LeftPool};

/// The reason in Events, logs and metrics.
[[nodiscard]] std::string_view to_string(Fault fault);
[[nodiscard]] std::string explain(Fault fault, const Pod& pod);

/// What the caches say about a pod that has our labels.
struct PodContext {
  /// Empty if the load balancer is gone.
  std::string load_balancer_uid;
  bool frozen = false;
  /// The pod's controller is among the DaemonSets with our labels.
  bool daemon_set_exists = false;
  /// That DaemonSet is one whose node selector we keep up.
  bool daemon_set_follows_pool = false;
  bool node_in_pool = false;
};

/// Has our labels and is, or was, a DaemonSet's pod. No other pod is ours without an owner chain to show it.
[[nodiscard]] bool is_our_daemon_pod(const Pod& pod);

/// The faults that the caches show for a pod with our labels, the worst first. `LiveCheck` must confirm them.
[[nodiscard]] std::vector<Fault> faults_of(const Pod& pod, const PodContext& context);

/// What becomes of any pod in `--pod-cleanup=cluster`.
enum class ClusterVerdict { Keep, KeepOrphan, DaemonSetGone, Orphaned };

[[nodiscard]] ClusterVerdict judge_foreign(const Pod& pod, bool daemon_set_listed,
                                           const std::optional<kube::Selector>& deletable_orphans);

}  // namespace lbo::pods
