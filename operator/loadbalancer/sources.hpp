#pragma once

#include <map>
#include <optional>
#include <string>

#include "operator/api/load_balancer.hpp"
#include "operator/nodes/selecting_source.hpp"

namespace lbo::loadbalancer {

/// What a load balancer puts on each of its nodes.
[[nodiscard]] nodes::Claim claim_of(const api::LoadBalancer& balancer, bool needs_agent);

/// What a load balancer's source depends on, besides its spec.
struct SourceNeeds {
  bool agent = false;
  /// Something of ours serves on its nodes, so one that is no longer asked for waits for its successors.
  bool hands_over = false;
  /// It wants no nodes, but its DaemonSet has no successor yet, and the pods would go with the label.
  bool outgoing_daemon_set = false;
  friend bool operator==(const SourceNeeds&, const SourceNeeds&) = default;
};

/// A LoadBalancer that takes every node that it names or selects, or one that is frozen by its spec or its
/// namespace.
class SelectionSource final : public nodes::SelectingSource {
 public:
  /// The `unmarked` nodes have been let go, and are not outgoing.
  SelectionSource(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed, SourceNeeds needs,
                  nodes::NodeNames unmarked = {});

  bool observe(const nodes::ObservedNode& observed) override;
  bool forget(const std::string& node) override;
  [[nodiscard]] nodes::ClaimPtr claim_on(const std::string& node) const override;

  [[nodiscard]] bool is_drained(const std::string& node) const { return drained_.contains(node); }
  /// The nodes that it no longer asks for. They keep the marks that they have until a new source lets them
  /// go.
  [[nodiscard]] const nodes::NodeNames& outgoing() const { return outgoing_; }
  /// Those that have been let go and still have their marks.
  [[nodiscard]] const nodes::NodeNames& unmarked() const { return unmarked_; }
  [[nodiscard]] std::size_t desired() const;
  /// Why it cannot have all the nodes that it asks for, if so.
  [[nodiscard]] std::optional<api::Verdict> shortfall() const;

 private:
  bool hands_over_;
  /// Those among `matched` that have the drain label.
  nodes::NodeNames drained_;
  nodes::NodeNames outgoing_;
  nodes::NodeNames unmarked_;
};

[[nodiscard]] api::Verdict no_matching_nodes(const kube::Selector& selector);

/// What a pool tells the board.
struct PoolClaims {
  nodes::NodeNames names;
  nodes::Claim claim;
  std::optional<api::Verdict> frozen;
  std::vector<std::string> keys_read;
  /// Whether those keys matter on other nodes than `names`.
  bool watches_all = false;
  std::map<std::string, std::string> remarks;
  friend bool operator==(const PoolClaims&, const PoolClaims&) = default;
};

/// The nodes that a pool has chosen. Its reconciler hears of each change to a label that the pool reads.
class PoolSource final : public nodes::Source {
 public:
  PoolSource(const api::LoadBalancer& balancer, const PoolClaims& claims);

  [[nodiscard]] const nodes::NodeNames* scope() const override { return watches_all_ ? nullptr : &names_; }
  bool observe(const nodes::ObservedNode& /*observed*/) override { return true; }
  bool forget(const std::string& /*node*/) override { return watches_all_; }
  std::vector<std::string> finish_batch(std::size_t /*node_count*/) override { return {}; }
  [[nodiscard]] nodes::ClaimPtr claim_on(const std::string& node) const override {
    return names_.contains(node) ? claim_ : nullptr;
  }

 private:
  nodes::NodeNames names_;
  nodes::ClaimPtr claim_;
  bool watches_all_;
};

}  // namespace lbo::loadbalancer
