#include "operator/pods/dangling.hpp"

#include <format>
#include <utility>

namespace lbo::pods {

namespace {

/// A StatefulSet's pod has only the first of these labels.
bool is_orphaned_daemon_pod(const Pod& pod) {
  return !pod.has_owners && pod.labels.contains("controller-revision-hash") &&
         pod.labels.contains("pod-template-generation");
}

bool is_exempt(const Pod& pod) {
  return pod.deleting || pod.mirror;
}

bool failed_on_affinity(const PodState& state) {
  // The kubelet's older name for it is MatchNodeSelector.
  return state.phase.view() == "Failed" &&
         (state.reason.view() == "NodeAffinity" || state.reason.view() == "MatchNodeSelector");
}

}  // namespace

std::string_view to_string(Fault fault) {
  constexpr std::array<std::string_view, kFaults.size()> kNames{"DaemonSetGone", "Orphaned", "NodeAffinity",
                                                                "LeftPool"};
  return kNames.at(std::to_underlying(fault));
}

std::string explain(Fault fault, const Pod& pod) {
  switch (fault) {
    case Fault::DaemonSetGone:
      return std::format("its DaemonSet {} no longer exists", pod.controller->name.view());
    case Fault::Orphaned:
      return "its DaemonSet left it behind, and none has adopted it";
    case Fault::NodeAffinity:
      return std::format("it failed because node {} does not match its node affinity", pod.node);
    case Fault::LeftPool:
      return std::format("node {} no longer has the label {}", pod.node, pod.pool_label());
  }
  std::unreachable();
}

bool is_our_daemon_pod(const Pod& pod) {
  return !pod.mark().empty() && (pod.controlled_by(api::kDaemonSets) || is_orphaned_daemon_pod(pod));
}

std::vector<Fault> faults_of(const Pod& pod, const PodContext& context) {
  const bool may_have_chain =
      !pod.mark().empty() && pod.controlled_by(api::kReplicaSets) && !context.load_balancer_uid.empty();
  if (is_exempt(pod) || context.frozen || !(is_our_daemon_pod(pod) || may_have_chain)) return {};
  if (is_orphaned_daemon_pod(pod)) return {Fault::Orphaned};

  std::vector<Fault> faults;
  if (pod.controlled_by(api::kDaemonSets) && !context.daemon_set_exists) {
    faults.push_back(Fault::DaemonSetGone);
  }
  if (failed_on_affinity(pod.state)) faults.push_back(Fault::NodeAffinity);
  // A pod that may run anywhere would only be made again in the same place.
  const bool tied_to_pool = pod.needs_pool || context.daemon_set_follows_pool;
  if (pod.bound && tied_to_pool && !context.node_in_pool) faults.push_back(Fault::LeftPool);
  return faults;
}

ClusterVerdict judge_foreign(const Pod& pod, bool daemon_set_listed,
                             const std::optional<kube::Selector>& deletable_orphans) {
  // Our own have their own sweep, which knows whose load balancer is frozen.
  if (is_exempt(pod) || is_our_daemon_pod(pod)) return ClusterVerdict::Keep;
  if (is_orphaned_daemon_pod(pod)) {
    const bool named = deletable_orphans && deletable_orphans->matches(pod.labels);
    return named ? ClusterVerdict::Orphaned : ClusterVerdict::KeepOrphan;
  }
  const bool gone = pod.controlled_by(api::kDaemonSets) && !daemon_set_listed;
  return gone ? ClusterVerdict::DaemonSetGone : ClusterVerdict::Keep;
}

}  // namespace lbo::pods
