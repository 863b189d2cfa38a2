#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "operator/api/load_balancer.hpp"
#include "operator/pods/pod.hpp"

namespace lbo::proxy {

/// What the DaemonSet controller may take to make a pod, and what that pod may take to become ready.
inline constexpr std::chrono::seconds kTimeToAppear{5};
inline constexpr std::chrono::seconds kTimeToStart{30};

/// How the proxy is doing on one node.
struct PodHealth {
  /// A pod has been bound to the node, and is not terminating.
  bool scheduled = false;
  /// A pod is Ready, and not terminating.
  bool ready = false;
  /// The end of a terminating pod's grace period. Its successor cannot start before it has gone.
  std::optional<kube::Time> draining_until;
  /// For how long it is no fault that no pod is ready. Zero if one has failed, or has been ready before.
  std::chrono::seconds time_to_start = kTimeToAppear;
};

/// How a load balancer's proxy is doing on its nodes.
struct Health {
  /// There is a proxy of ours that runs on the members. If not, the rest is empty.
  bool on_members = false;
  /// Nothing is known to stop it on every node alike, such as a missing ServiceAccount.
  bool can_start = false;
  std::map<std::string, PodHealth, std::less<>> by_node;

  [[nodiscard]] PodHealth on(std::string_view node) const;
};

/// Of the pods, only those of the load balancer's DaemonSet count, whatever their revision.
[[nodiscard]] std::map<std::string, PodHealth, std::less<>> health_by_node(
    const api::LoadBalancer& balancer, std::span<const pods::PodPtr> pods);

}  // namespace lbo::proxy
