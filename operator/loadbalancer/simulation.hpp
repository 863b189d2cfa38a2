#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "operator/floating/grant.hpp"
#include "operator/loadbalancer/assignments.hpp"
#include "operator/proxy/options.hpp"

namespace lbo::loadbalancer {

/// Plays the operator on a cluster in memory, with its own board, pools and planner, and at one moment in
/// time. `plan` and `explain` fill it from lists.
class Simulation {
 public:
  Simulation(const proxy::ProxyOptions& options, kube::Time time);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  void put_node(const std::shared_ptr<const api::Node>& node);
  void delete_node(const std::string& name);
  void put_balancer(const std::shared_ptr<const api::LoadBalancer>& balancer);
  void delete_balancer(const std::string& key);

  /// Settles the board and steps the pools, from the oldest, until neither has anything new. Nothing is
  /// written.
  void settle();
  /// Gives one node its plan, and returns that.
  nodes::Plan write(const std::string& name);
  /// Writes until no node needs it, and returns the plans that were not empty, in order. One round is not
  /// enough: a pool releases a node only once it has seen the replacement marked.
  std::vector<std::pair<std::string, nodes::Plan>> converge();

  [[nodiscard]] proxy::Health health_of(const api::LoadBalancer& balancer) const;
  [[nodiscard]] std::vector<floating::Ip> floating_addresses(const api::LoadBalancer& balancer) const;
  [[nodiscard]] Assignment assignment_of(const api::LoadBalancer& balancer) const {
    return assignments_.assignment_of(balancer);
  }
  [[nodiscard]] std::string explain(const api::LoadBalancer& balancer, const api::Node& node) const {
    return assignments_.explain(balancer, health_of(balancer), node, now);
  }

  /// Change these two through the functions above.
  informer::Indexer<api::Node> nodes;
  informer::Indexer<api::LoadBalancer> balancers;
  /// Inventories and profiles are put on it directly.
  nodes::Board board{nodes};
  /// The nodes that `settle` found in need of a write.
  nodes::NodeNames queued;
  /// The proxies' pods. If they are not known, members serve as the stored status has it. A proxy on a node
  /// that `write` marked is taken to serve.
  std::optional<std::vector<pods::PodPtr>> pods;
  kube::Time now;
  /// With the agent off, each load balancer is taken to keep the floating addresses that its status has.
  floating::Options floating_options;

 private:
  void put_source(const api::LoadBalancer& balancer);
  bool step_pools();

  api::AllowedNamespaces allowed_;
  proxy::RequirementsCache requirements_;
  Assignments assignments_;
  /// By the load balancer's label.
  std::map<std::string, nodes::NodeNames> newly_marked_;
};

}  // namespace lbo::loadbalancer
