#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "operator/loadbalancer/cluster_candidates.hpp"
#include "operator/loadbalancer/pool.hpp"
#include "operator/loadbalancer/sources.hpp"

namespace lbo::loadbalancer {

/// Which nodes a load balancer has and should have, for its status.
struct Assignment {
  std::size_t desired = 0;
  /// Why it cannot have them all, if so.
  std::optional<api::Verdict> shortfall;
  /// Null unless it is a pool.
  const PoolState* pool = nullptr;
};

/// One step of a pool, with what follows from it. Nothing has happened until it is committed.
struct PoolDecision {
  PoolStep step;
  PoolClaims claims;
  std::optional<api::Verdict> shortfall;
};

/// Turns each LoadBalancer into a source for the board. It has no I/O and no clock, so `plan` and `explain`
/// get the operator's own answers from it.
///
/// It keeps each pool's last state, because the status in the cache lags behind the decisions.
class Assignments {
 public:
  Assignments(Cluster cluster, api::AllowedNamespaces allowed)
      : cluster_(cluster), allowed_(std::move(allowed)) {}

  /// For every node at the start, and for each change. Either may be null.
  void node_changed(const api::Node* before, const api::Node* after, kube::Time now);
  [[nodiscard]] NotReadyTimes& not_ready() { return not_ready_; }

  /// The source for a new object or a new spec, or null if the last one can stay until `decide`. A new pool
  /// gets one that only keeps its nodes.
  std::shared_ptr<nodes::Source> source_for(const api::LoadBalancer& balancer, bool needs_agent);
  /// In place of that, for a load balancer that wants no nodes but still has pods on them.
  std::shared_ptr<nodes::Source> source_that_keeps_nodes(const api::LoadBalancer& balancer);
  void forget(const std::string& key);
  /// As last given to `source_for`.
  [[nodiscard]] bool needs_agent(const std::string& key) const { return with_agents_.contains(key); }

  /// Nothing unless it is a pool. Its source must be on the board. A serving node that the pool lets go keeps
  /// its marks while it is `published`, so that a crash cannot leave clients pointed at a proxy that has
  /// stopped.
  [[nodiscard]] std::optional<PoolDecision> decide(const api::LoadBalancer& balancer,
                                                   const proxy::Health& health, kube::Time now,
                                                   const nodes::NodeNames& published = {}) const;
  /// Returns the source to put on the board, or null if that has it already.
  std::shared_ptr<nodes::Source> commit(const api::LoadBalancer& balancer, const PoolDecision& decision);

  [[nodiscard]] Assignment assignment_of(const api::LoadBalancer& balancer) const;
  /// Why it does or does not take the node.
  [[nodiscard]] std::string explain(const api::LoadBalancer& balancer, const proxy::Health& health,
                                    const api::Node& node, kube::Time now) const;

  /// The keys of the pools to which any node's health matters.
  [[nodiscard]] const informer::KeySet& wanting_spares() const { return wanting_spares_; }
  /// Nothing for a load balancer that is no pool.
  [[nodiscard]] std::optional<std::size_t> pool_size(const std::string& key) const;

 private:
  struct Pool {
    /// Nothing until its first decision.
    std::optional<PoolState> state;
    PoolClaims claims;
    std::optional<api::Verdict> shortfall;
  };

  [[nodiscard]] PoolState first_state(const api::LoadBalancer& balancer, const Candidates& candidates) const;
  [[nodiscard]] std::map<std::string, std::string> remarks_after(const api::LoadBalancer& balancer,
                                                                 const PoolStep& step,
                                                                 const Candidates& candidates) const;

  Cluster cluster_;
  api::AllowedNamespaces allowed_;
  NotReadyTimes not_ready_;
  /// By key. A load balancer is in one of the two.
  std::map<std::string, std::shared_ptr<SelectionSource>> selections_;
  std::map<std::string, Pool> pools_;
  informer::KeySet wanting_spares_;
  informer::KeySet with_agents_;
};

}  // namespace lbo::loadbalancer
