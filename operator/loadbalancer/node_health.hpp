#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "operator/api/load_balancer.hpp"
#include "operator/api/node.hpp"
#include "operator/nodes/label_view.hpp"
#include "operator/proxy/health.hpp"
#include "operator/proxy/scheduling.hpp"

namespace lbo::loadbalancer {

/// What a pool holds against a node, from least to most. It is also the reason for a move.
enum class NodeHealth {
  Fit,
  /// Not Ready, but not yet for `failoverAfter`: it is neither chosen nor replaced.
  Flapping,
  /// Its proxy has not served for too long.
  NotServing,
  /// Its agent has not been able to hold the addresses for too long.
  CannotHold,
  /// It is not Ready, or has no network.
  NotReady,
  Cordoned,
  Excluded,
  /// An autoscaler is about to remove it.
  Disrupted,
  /// It has a taint that the proxy does not tolerate.
  Tainted,
  /// It fails the proxy's node selector, affinity or operating system.
  NodeAffinity,
  /// The agent's DaemonSet leaves it out, for its operating system or its architecture.
  NoAgent,
  PortConflict,
  /// An administrator or the cloud provider has declared it dead.
  OutOfService,
  /// The API server refused to mark it.
  WriteRefused,
  Deleting,
  // A member leaves for these three even if there is no replacement.
  NoLongerMatches,
  Drained,
  Deleted,
};

[[nodiscard]] inline bool calls_for_replacement(NodeHealth health) {
  return health > NodeHealth::Flapping;
}

/// Whether the node was given its time to serve, and did not.
[[nodiscard]] inline bool failed_to_serve(NodeHealth health) {
  return health == NodeHealth::NotServing || health == NodeHealth::CannotHold;
}

/// One word, for the status and the metrics. A fit node is replaced only to `Rebalance`.
[[nodiscard]] std::string_view reason_of(NodeHealth health);
[[nodiscard]] std::optional<NodeHealth> health_named(std::string_view reason);
/// `not Ready for 30s`, `cordoned`.
[[nodiscard]] std::string describe(NodeHealth health, std::chrono::nanoseconds failover_after);

inline constexpr std::string_view kExcludeLabel = "node.kubernetes.io/exclude-from-external-load-balancers";

inline constexpr std::string_view kNodeOsLabel = "kubernetes.io/os";
inline constexpr std::string_view kNodeArchLabel = "kubernetes.io/arch";

/// By the value of its drain label. kured can set a label, but cannot remove one.
[[nodiscard]] inline bool asks_for_drain(std::optional<std::string_view> value) {
  return value.value_or("false") != "false";
}
/// As far as its Ready condition and its taints say.
[[nodiscard]] bool is_alive(const api::Node& node);
/// By its condition, or by the taint that follows that.
[[nodiscard]] bool lacks_network(const api::Node& node);
/// Whether a new pod is better placed elsewhere, although nothing forbids this node.
[[nodiscard]] bool is_discouraged(const api::Node& node);

struct Objection {
  NodeHealth health = NodeHealth::Fit;
  /// Such as the taint; may be empty.
  std::string detail;
};

/// What rules the node out at once for any pool.
[[nodiscard]] Objection general_objection(const api::Node& node, const nodes::LabelView& labels);
/// Whether a load balancer may take a node that its selector matches, whatever its proxy and its agent need.
[[nodiscard]] bool may_join(const api::LoadBalancer& balancer, const api::Node& node,
                            const nodes::LabelView& labels);
/// What keeps the agent off the node, as the chart's DaemonSet selects.
[[nodiscard]] Objection agent_objection(const nodes::LabelView& labels);
/// What keeps this proxy off the node. `claims` may bring taints that the node is about to get.
[[nodiscard]] Objection proxy_objection(const api::Node& node, const nodes::LabelView& labels,
                                        std::span<const nodes::SourceClaim> claims,
                                        const proxy::Scheduling& scheduling, const proxy::PodHealth& pod);

}  // namespace lbo::loadbalancer
