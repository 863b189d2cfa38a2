#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "operator/loadbalancer/cluster_candidates.hpp"
#include "operator/loadbalancer/departures.hpp"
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
  Departures departures;
  /// Let go, but marked until the status no longer sends clients to them.
  nodes::NodeNames released;

  [[nodiscard]] bool is_leaving(const std::string& node) const {
    return departures.contains(node) || released.contains(node) ||
           (pool != nullptr && !pool->members.contains(node));
  }
};

/// One step of a load balancer's nodes. Nothing has happened until it is committed.
struct Decision {
  /// For a load balancer that is no pool, only `next_step` and `to_confirm` are set.
  PoolStep step;
  PoolClaims claims;
  std::optional<api::Verdict> shortfall;
  Departures departures;
  nodes::NodeNames released;
  /// For a load balancer that is no pool: the outgoing nodes that lose their marks now.
  nodes::NodeNames unmarked;
};

/// Turns each LoadBalancer into a source for the board. It has no I/O and no clock, so `plan` and `explain`
/// get the operator's own answers from it.
///
/// It keeps each one's last decision, because the status in the cache lags behind.
class Assignments {
 public:
  explicit Assignments(Cluster cluster) : cluster_(cluster) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  /// For every node at the start, and for each change. Either may be null.
  void node_changed(const api::Node* before, const api::Node* after, kube::Time now);
  [[nodiscard]] NotReadyTimes& not_ready() { return not_ready_; }

  /// The source for a new object or a new spec, or null if the last one can stay until `decide`. A new pool
  /// gets one that only keeps its nodes.
  std::shared_ptr<nodes::Source> source_for(const api::LoadBalancer& balancer);
  /// Whether `source_for` is due although the spec is the same: a DaemonSet has gone, or an address has come
  /// free or been taken.
  [[nodiscard]] bool is_outdated(const api::LoadBalancer& balancer) const;
  void forget(const std::string& key);
  [[nodiscard]] bool needs_agent(const std::string& key) const;

  /// Nothing if there is nothing to decide. Its source must be on the board. A serving node that is let go
  /// keeps its marks while it is `published`, so that a crash cannot leave clients pointed at a proxy that
  /// has stopped.
  [[nodiscard]] std::optional<Decision> decide(const api::LoadBalancer& balancer, const Health& health,
                                               kube::Time now, const nodes::NodeNames& published = {}) const;
  /// Returns the source to put on the board, or null if that has it already.
  std::shared_ptr<nodes::Source> commit(const api::LoadBalancer& balancer, const Decision& decision);

  /// False for a pool that has not made its first decision.
  [[nodiscard]] bool has_chosen(const std::string& key) const;
  [[nodiscard]] Assignment assignment_of(const api::LoadBalancer& balancer) const;
  /// Why it does or does not take the node.
  [[nodiscard]] std::string explain(const api::LoadBalancer& balancer, const Health& health,
                                    const api::Node& node, kube::Time now) const;

  /// The keys of the pools to which any node's health matters.
  [[nodiscard]] const informer::KeySet& wanting_spares() const { return wanting_spares_; }
  /// Those among them whose selector matches the node.
  [[nodiscard]] std::vector<std::string> wanting_as_spare(const api::Node& node) const;
  /// How many nodes it has, if a change to one of them can call for a move. Otherwise nothing.
  [[nodiscard]] std::optional<std::size_t> moving_size(const std::string& key) const;

 private:
  struct Entry {
    SourceNeeds needs;
    /// Null for a pool.
    std::shared_ptr<SelectionSource> selection;
    /// A pool's; nothing until its first decision.
    std::optional<PoolState> state;
    PoolClaims claims;
    std::optional<api::Verdict> shortfall;
    /// Nothing until the first decision, which takes them from the status.
    std::optional<Departures> departures;
    nodes::NodeNames released;
  };

  [[nodiscard]] SourceNeeds needs_of(const api::LoadBalancer& balancer) const;
  [[nodiscard]] PoolState first_state(const api::LoadBalancer& balancer, const Candidates& candidates) const;
  [[nodiscard]] Decision decide_pool(const api::LoadBalancer& balancer, const Entry& entry,
                                     const Health& health, kube::Time now,
                                     const nodes::NodeNames& published) const;
  [[nodiscard]] Decision decide_selection(const api::LoadBalancer& balancer, const Entry& entry,
                                          const Health& health, kube::Time now,
                                          const nodes::NodeNames& published) const;

  Cluster cluster_;
  NotReadyTimes not_ready_;
  std::map<std::string, Entry> entries_;
  informer::KeySet wanting_spares_;
};

}  // namespace lbo::loadbalancer
