#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/loadbalancer/candidate.hpp"
#include "operator/loadbalancer/health.hpp"
#include "operator/nodes/board.hpp"
#include "operator/proxy/observer.hpp"

namespace lbo::loadbalancer {

/// The caches that pools read. The operator fills them from watches, and `plan` and `explain` from lists.
struct Cluster {
  const informer::Indexer<api::Node>& nodes;
  const informer::Indexer<api::LoadBalancer>& balancers;
  /// Settled.
  const nodes::Board& board;
  const proxy::Observer& proxies;
  const addresses::Cluster& addresses;
};

/// Since when each node that is not Ready, or has no network, has been so.
class NotReadyTimes {
 public:
  /// A change that we saw is timed by our own clock. For a node seen first, its own word serves.
  void observe(const api::Node* before, const api::Node& after, kube::Time now);
  /// The node, as read from the server, has changed out of our sight, perhaps to Ready and back.
  void restart(const api::Node& live, kube::Time now);
  void forget(const std::string& node) { since_.erase(node); }
  [[nodiscard]] std::optional<kube::Time> since(const std::string& node) const;

 private:
  std::map<std::string, kube::Time> since_;
};

/// One pool's view of the cluster at one moment. All arguments outlive it, and none may change meanwhile.
class ClusterCandidates final : public Candidates {
 public:
  ClusterCandidates(const Cluster& cluster, const NotReadyTimes& not_ready, const api::LoadBalancer& balancer,
                    const Health& health, kube::Time now);

  [[nodiscard]] const Candidate& find(const std::string& name) const override;
  [[nodiscard]] std::span<const Candidate> all() const override;
  /// The node's labels as the pool's selector sees them.
  [[nodiscard]] nodes::LabelView labels_of(const api::Node& node) const;

 private:
  [[nodiscard]] Candidate assess(const api::Node& node, const nodes::LabelView& labels, bool matches) const;
  [[nodiscard]] bool is_shared(std::span<const nodes::SourceClaim> claims) const;
  [[nodiscard]] Objection port_conflict(std::span<const nodes::SourceClaim> claims, bool marked) const;

  const Cluster& cluster_;
  const NotReadyTimes& not_ready_;
  const api::LoadBalancer& balancer_;
  const Health& health_;
  kube::Time now_;
  const proxy::Requirements& requirements_;
  const nodes::Source& source_;
  std::string label_;
  mutable std::map<std::string, Candidate> found_;
  mutable std::optional<std::vector<Candidate>> all_;
};

}  // namespace lbo::loadbalancer
