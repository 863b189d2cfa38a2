#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/addresses/cluster.hpp"

namespace lbo::addresses {

/// Where each node sends the traffic for a load balancer's `vips`, and how it checks the proxy there. Both go
/// by the pod that runs on the node, since the spec may describe its successor.
class ProxyTargets {
 public:
  /// The load balancer is not frozen. The arguments outlive this.
  ProxyTargets(const api::LoadBalancer& balancer, const std::vector<pods::PodPtr>& pods);

  /// Sets `ports` and `check`. With no pod on the node, it keeps those that are set, which then fail.
  void describe(Member& member) const;
  /// The targets in `floating.ports` that the proxy does not declare, such as `8433/TCP`.
  [[nodiscard]] std::vector<std::string> undeclared_ports() const;
  /// How long a pod that was deleted may go on accepting connections.
  [[nodiscard]] std::chrono::nanoseconds drain_for() const;

 private:
  [[nodiscard]] const pods::Pod* pod_on(const std::string& node) const;
  [[nodiscard]] bool carries_traffic(const pods::ContainerPort& port, const pods::Listeners& pod) const;
  [[nodiscard]] std::vector<api::FloatingPort> default_ports(const pods::Listeners& pod) const;
  [[nodiscard]] std::vector<PortTarget> targets(const pods::Listeners& pod, const std::vector<Ip>& addresses,
                                                const std::vector<PortTarget>& before) const;
  [[nodiscard]] std::optional<ProxyCheck> check(const pods::Listeners& pod,
                                                const std::vector<Ip>& addresses) const;

  const api::LoadBalancer& balancer_;
  const std::vector<pods::PodPtr>& pods_;
  /// Of the pods that the spec leads to.
  std::optional<pods::Listeners> rendered_;
  /// The names of Traefik's entry points for metrics, ping and its API, and their ports.
  std::set<std::string, std::less<>> internal_names_;
  std::set<int> internal_ports_;
};

}  // namespace lbo::addresses
