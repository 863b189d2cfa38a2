#include "operator/loadbalancer/node_health.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace lbo::loadbalancer {
namespace {

struct HealthWords {
  std::string_view reason;
  std::string_view description;
};

/// In the order of `NodeHealth`.
constexpr std::array<HealthWords, 18> kHealthWords{{
    {"Rebalance", "healthy"},
    {"Flapping", "not Ready, so far for under "},
    {"NotServing", "without a serving proxy"},
    {"CannotHold", "unable to hold the addresses"},
    {"NotReady", "not Ready for "},
    {"Cordoned", "cordoned"},
    {"Excluded", "labelled node.kubernetes.io/exclude-from-external-load-balancers"},
    {"Disrupted", "about to be removed by an autoscaler"},
    {"Tainted", "tainted against the proxy"},
    {"NodeAffinity", "not a node that the proxy can run on"},
    {"NoAgent", "not a node that the agent can run on"},
    {"PortConflict", "using one of the proxy's ports for another load balancer"},
    {"OutOfService", "out of service"},
    {"WriteRefused", "refused by the API server"},
    {"Deleted", "being deleted"},
    {"NoLongerMatches", "no longer selected"},
    {"Drained", "drained"},
    {"Deleted", "deleted"},
}};

constexpr std::array<std::string_view, 2> kOutOfServiceTaints{"node.kubernetes.io/out-of-service",
                                                              "node.cloudprovider.kubernetes.io/shutdown"};
/// Karpenter used the last before its version 1.
constexpr std::array<std::string_view, 3> kDisruptionTaints{
    "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"};
constexpr std::array<std::string_view, 1> kCordonTaints{"node.kubernetes.io/unschedulable"};
constexpr std::array<std::string_view, 1> kNoNetworkTaints{"node.kubernetes.io/network-unavailable"};
/// Under either pressure the kubelet rejects new pods, although a DaemonSet's tolerate the taints.
constexpr std::array<std::string_view, 3> kDiscouragingTaints{"node.kubernetes.io/disk-pressure",
                                                              "node.kubernetes.io/pid-pressure",
                                                              "DeletionCandidateOfClusterAutoscaler"};
/// What Go's ParseBool takes for false. The cloud service controller excludes a node for any other value.
constexpr std::array<std::string_view, 6> kFalseValues{"false", "False", "FALSE", "f", "F", "0"};

const api::Taint* taint_among(const api::Node& node, std::span<const std::string_view> keys) {
  const auto found = std::ranges::find_if(
      node.taints, [&](const api::Taint& taint) { return std::ranges::contains(keys, taint.key.view()); });
  return found == node.taints.end() ? nullptr : &*found;
}

}  // namespace

std::string_view reason_of(NodeHealth health) {
  return kHealthWords[std::to_underlying(health)].reason;
}

std::optional<NodeHealth> health_named(std::string_view reason) {
  const auto found = std::ranges::find_last(kHealthWords, reason, &HealthWords::reason);
  if (found.empty()) return std::nullopt;
  return static_cast<NodeHealth>(found.begin() - kHealthWords.begin());
}

std::string describe(NodeHealth health, std::chrono::nanoseconds failover_after) {
  const bool timed = health == NodeHealth::Flapping || health == NodeHealth::NotReady;
  return std::string(kHealthWords[std::to_underlying(health)].description) +
         (timed ? kube::format_duration(failover_after) : "");
}

bool is_alive(const api::Node& node) {
  return node.ready && taint_among(node, kOutOfServiceTaints) == nullptr;
}

bool lacks_network(const api::Node& node) {
  return node.network_unavailable || taint_among(node, kNoNetworkTaints) != nullptr;
}

bool is_discouraged(const api::Node& node) {
  return taint_among(node, kDiscouragingTaints) != nullptr;
}

Objection general_objection(const api::Node& node, const nodes::LabelView& labels) {
  using enum NodeHealth;
  if (asks_for_drain(labels.find(api::kDrainLabel))) return {Drained};
  if (node.deleting) return {Deleting};
  if (const api::Taint* taint = taint_among(node, kOutOfServiceTaints))
    return {OutOfService, taint->to_string()};
  if (const api::Taint* taint = taint_among(node, kDisruptionTaints)) return {Disrupted, taint->to_string()};
  if (node.cordoned || taint_among(node, kCordonTaints) != nullptr) return {Cordoned};
  if (!std::ranges::contains(kFalseValues, labels.find(kExcludeLabel).value_or("false"))) return {Excluded};
  return {};
}

bool may_join(const api::LoadBalancer& balancer, const api::Node& node, const nodes::LabelView& labels) {
  const NodeHealth health = general_objection(node, labels).health;
  if (!balancer.nodes.is_pool()) return health != NodeHealth::Drained;
  return health == NodeHealth::Fit && node.ready && !lacks_network(node);
}

Objection agent_objection(const nodes::LabelView& labels) {
  if (labels.find(kNodeOsLabel).value_or("linux") != "linux") return {NodeHealth::NoAgent, "needs Linux"};
  if (labels.find(kNodeArchLabel).value_or("amd64") != "amd64") return {NodeHealth::NoAgent, "needs amd64"};
  return {};
}

Objection proxy_objection(const api::Node& node, const nodes::LabelView& labels,
                          std::span<const nodes::SourceClaim> claims, const proxy::Scheduling& scheduling,
                          const proxy::PodHealth& pod) {
  // The view hides later load balancers' labels, which the scheduler does see.
  const auto label = [&](std::string_view key) {
    return api::is_reserved(key) ? node.labels.find(key) : labels.find(key);
  };
  if (auto unmet = scheduling.unmet_by(node.name, label))
    return {NodeHealth::NodeAffinity, "needs " + *unmet};

  const auto repels = [&](const api::Taint& taint) {
    // NoSchedule leaves a pod that is there already alone.
    return (!pod.scheduled || taint.effect.view() == api::kNoExecute) && scheduling.repelled_by(taint);
  };
  if (const auto taint = std::ranges::find_if(node.taints, repels); taint != node.taints.end()) {
    return {NodeHealth::Tainted, taint->to_string()};
  }
  for (const auto& [source, claim] : claims) {
    const auto taint = std::ranges::find_if(claim->taints, repels);
    if (!claim->frozen && taint != claim->taints.end()) return {NodeHealth::Tainted, taint->to_string()};
  }
  return {};
}

}  // namespace lbo::loadbalancer
