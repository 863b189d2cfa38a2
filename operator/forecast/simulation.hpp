#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "operator/forecast/settings.hpp"
#include "operator/loadbalancer/observation.hpp"

namespace lbo::forecast {

/// Plays the operator on a cluster in memory, with the operator's own board, pools and planner, and at one
/// moment in time. `plan` and `explain` fill it from lists.
class Simulation {
 public:
  Simulation(const Settings& settings, kube::Time time);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  void put_node(const std::shared_ptr<const api::Node>& node);
  void delete_node(const std::string& name);
  void put_balancer(const std::shared_ptr<const api::LoadBalancer>& balancer);
  void delete_balancer(const std::string& key);
  /// Takes the pods of a proxy whose type has changed as drained, and their successors as serving.
  void replace_retyped_pods();

  /// Settles the board and steps the load balancers, from the oldest, until neither has anything new. Nothing
  /// is written.
  void settle();
  /// Gives one node its plan, and returns that.
  nodes::Plan write(const std::string& name);
  /// Writes until no node needs it, and returns the plans that were not empty, in order. One round is not
  /// enough: a pool releases a node only once it has seen the replacement marked.
  std::vector<std::pair<std::string, nodes::Plan>> converge();

  /// A node that `write` marked is taken to serve. Agents are as the stored status has them.
  [[nodiscard]] loadbalancer::Health health_of(const api::LoadBalancer& balancer) const;
  [[nodiscard]] loadbalancer::Observation observe(const api::LoadBalancer& balancer,
                                                  const loadbalancer::Health& health) const;
  [[nodiscard]] loadbalancer::Assignment assignment_of(const api::LoadBalancer& balancer) const {
    return assignments_.assignment_of(balancer);
  }
  [[nodiscard]] std::string explain(const api::LoadBalancer& balancer, const api::Node& node) const {
    return assignments_.explain(balancer, health_of(balancer), node, now);
  }

  /// Change these two through the functions above.
  informer::Indexer<api::Node> nodes;
  informer::Indexer<api::LoadBalancer> balancers;
  /// The proxies' pods. Unless they are known, members serve as the stored status has it.
  informer::Indexer<pods::Pod> pods;
  bool knows_pods = false;
  /// The proxies' objects, by `desired::describe`.
  std::map<std::string, std::shared_ptr<const desired::LiveObject>> objects;
  /// Inventories and profiles are put on it directly.
  nodes::Board board{nodes};
  proxy::Observer proxies;
  addresses::Cluster address_cluster;
  /// The nodes that `settle` found in need of a write.
  nodes::NodeNames queued;
  kube::Time now;

 private:
  void put_source(const api::LoadBalancer& balancer);
  bool step_balancers();

  loadbalancer::Assignments assignments_;
  /// By the load balancer's label.
  std::map<std::string, nodes::NodeNames> taken_to_serve_;
};

}  // namespace lbo::forecast
