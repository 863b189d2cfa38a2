#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "operator/api/host_inventory.hpp"
#include "operator/inventory/reading.hpp"
#include "operator/inventory/selector_guard.hpp"
#include "operator/nodes/source.hpp"

namespace lbo::inventory {

/// How the hosts of a document pair with the nodes.
struct HostCounts {
  std::size_t hosts = 0;
  std::size_t matched = 0;
  std::size_t waiting = 0;
  document::Problems problems;
};

/// One reading of one version of a HostInventory.
class InventorySource final : public nodes::Source {
 public:
  /// With no reading, the first fetch has not ended. Without hosts to go by, the source is frozen. `guard`
  /// outlives it. `previous` is the source that it replaces, if any, which may be ahead of the stored status.
  InventorySource(const api::HostInventory& inventory, const std::optional<Reading>& reading,
                  const SelectorGuard& guard, const InventorySource* previous = nullptr);

  [[nodiscard]] const nodes::NodeNames* scope() const override;
  bool observe(const nodes::ObservedNode& observed) override;
  bool forget(const std::string& node) override;
  std::vector<std::string> finish_batch(std::size_t node_count) override;
  [[nodiscard]] nodes::ClaimPtr claim_on(const std::string& node) const override;

  /// Whether there is nothing to report yet.
  [[nodiscard]] bool is_fetching() const { return fetching_; }
  /// Nothing without a document. It visits every host.
  [[nodiscard]] std::optional<HostCounts> host_counts() const;
  /// Whether the node is known to be one host, whose labels are known.
  [[nodiscard]] bool labels(const std::string& node) const;
  /// The refused keys of the last document that was applied, as the status has them.
  [[nodiscard]] const document::Document::Keys& refused_keys() const { return refused_keys_; }

  /// Whether a change to a load balancer could end its freeze, or its reason. The board does not tell of
  /// that.
  [[nodiscard]] bool is_guarded() const { return guarded_; }
  /// A source to take its place, if the guard's verdict on its document has changed. Otherwise null.
  [[nodiscard]] std::shared_ptr<InventorySource> rechecked() const;

 private:
  /// The hosts that one name finds: several only if they share a short name.
  using Hosts = std::span<const document::Host>;
  struct Match {
    std::string node;
    bool held = false;
    std::vector<std::string> adopted;
  };
  using Matches = std::vector<Match>;

  [[nodiscard]] Hosts hosts_named(std::string_view name) const;
  [[nodiscard]] const Matches& matches_of(Hosts hosts) const;
  [[nodiscard]] std::vector<std::string> adoptable_labels(const api::Node& node) const;
  bool match(Hosts hosts, Match seen);
  void requeue_sole_match(const Matches& matches);
  void note_vanished_keys(const api::Node& node);
  void check_document();
  [[nodiscard]] std::optional<api::Verdict> check_dropped_hosts() const;
  [[nodiscard]] std::optional<api::Verdict> check_keys() const;
  [[nodiscard]] std::optional<api::Verdict> check_vanished_keys() const;
  void freeze_with(api::Verdict verdict);
  void count(Hosts hosts, HostCounts& counts) const;

  api::HostInventory inventory_;
  std::shared_ptr<const document::Document> document_;
  const SelectorGuard& guard_;
  bool fetching_ = false;
  document::Document::Keys refused_keys_;
  /// The keys that are refused in this document and were not in the last one.
  std::vector<std::string> newly_refused_;

  /// By the first of the hosts, ordered by node. Never empty.
  std::unordered_map<const document::Host*, Matches> matches_;
  std::size_t held_matches_ = 0;
  /// The held nodes that no host names.
  nodes::NodeNames dropped_;
  /// The keys that the inventory owns on some node and that no host has. Noted only if `newly_refused_` has
  /// any.
  document::Document::Keys vanished_keys_;
  /// Nodes whose claims changed because another node took or gave up their short name.
  std::vector<std::string> reconsidered_;
  /// A document that has passed the checks is not checked again, since the counts shift as its writes land.
  bool accepted_ = false;
  bool guarded_ = false;
  bool counts_changed_ = true;
};

}  // namespace lbo::inventory
