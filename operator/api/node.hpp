#pragma once

#include <optional>
#include <string>
#include <vector>

#include "informer/kube/labels.hpp"
#include "informer/kube/time.hpp"
#include "informer/object.hpp"
#include "operator/api/taint.hpp"

namespace lbo::api {

/// On the members of each load balancer that needs the agent, whose DaemonSet selects it.
inline constexpr std::string_view kAgentLabel = "loadbalance.caicloud.io/agent";

/// `lb-operator drain` puts it on a node, which then leaves every load balancer.
inline constexpr std::string_view kDrainLabel = "node.loadbalance.caicloud.io/drain";

/// All that any reconciler reads of a node. A heartbeat changes none of it.
struct NodeState {
  kube::Labels labels;
  std::vector<Taint> taints;
  /// All but the ledger and Rancher's, with values that are `abridged`.
  kube::Labels annotations;
  /// The text of the ledger annotation.
  kube::Symbol ledger;
  /// The label keys that Rancher's agent recorded as its own.
  std::vector<kube::Symbol> rancher_labels;
  /// The first InternalIP, else the first ExternalIP.
  std::string address;
  /// Chosen in the same way among those of the other IP family; empty unless the node is dual-stack.
  kube::Symbol other_address;
  bool ready = false;
  /// When the Ready condition last changed, while the node is not Ready.
  std::optional<kube::Time> not_ready_since;
  bool cordoned = false;
  /// Its NetworkUnavailable condition is true.
  bool network_unavailable = false;
  bool deleting = false;

  friend bool operator==(const NodeState&, const NodeState&) = default;
};

struct Node : informer::Object, NodeState {
  static Node decode(kube::JsonValue json);

  [[nodiscard]] const NodeState& state() const { return *this; }
};

/// Whether a load balancer's label, or the agent's, is on one of them only.
[[nodiscard]] bool reserved_labels_differ(const Node& a, const Node& b);

/// A page of kubelet-sized nodes is then about half a megabyte, and parsing it needs as much again.
inline constexpr int kNodePageSize = 50;

/// Reads a `labels` map.
[[nodiscard]] kube::Labels decode_labels(kube::JsonValue json);

}  // namespace lbo::api
