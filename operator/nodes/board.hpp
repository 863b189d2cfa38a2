#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "informer/indexer.hpp"
#include "operator/nodes/holders.hpp"
#include "operator/nodes/planner.hpp"
#include "operator/nodes/progress.hpp"
#include "operator/nodes/source.hpp"

namespace lbo::nodes {

struct WriteFailure {
  std::string message;
  /// The server said no to this very write, so trying again is unlikely to help.
  bool refused = false;
  friend bool operator==(const WriteFailure&, const WriteFailure&) = default;
};

/// Every source's claim on every node. It has no I/O: the operator, `plan` and `explain` all drive it.
///
/// Changes are only noted until `settle`, which then costs in proportion to them: a changed node is shown
/// to each source once, and a changed source is shown the nodes in its scope.
class Board {
 public:
  struct Settlement {
    /// Nodes whose claims or state changed, and that now need a write or have an unreadable ledger.
    std::vector<std::string> nodes;
    /// Sources whose status may have changed.
    std::vector<std::shared_ptr<Source>> sources;
  };

  /// `nodes` must have the holder index.
  explicit Board(const informer::Indexer<api::Node>& nodes) : nodes_(nodes) {}

  /// Replaces any source with the same id.
  void put(std::shared_ptr<Source> source);
  void drop(const std::string& id);
  void node_changed(const std::string& name) { dirty_[name] = true; }
  void node_deleted(const std::string& name);
  /// It stands until the node needs no write.
  void write_failed(const std::string& name, WriteFailure failure);

  [[nodiscard]] bool has_changes() const { return sources_changed_ || !dirty_.empty(); }
  Settlement settle(api::Time now);
  /// When to settle again even if nothing changes.
  [[nodiscard]] std::optional<api::Time> next_decision() const;

  // All below describe the last settlement.
  [[nodiscard]] const Source* find(std::string_view id) const;
  /// With `before`, only those of the sources that apply before it.
  [[nodiscard]] std::vector<SourceClaim> claims_on(const std::string& node,
                                                   const Source* before = nullptr) const;
  [[nodiscard]] Plan plan_for(const api::Node& node) const { return plan(node, claims_on(node.name)); }
  /// Whether the node was once seen with all of the source's present claim, so that a difference is drift.
  [[nodiscard]] bool had_landed(const std::string& node, std::string_view id) const;
  /// Whether writes for the source are still to be tried. It costs nothing, unlike `progress`.
  [[nodiscard]] bool is_busy(std::string_view id) const;
  [[nodiscard]] Progress progress(std::string_view id) const;

 private:
  struct Seat {
    std::shared_ptr<Source> source;
    /// Not yet shown its scope.
    bool is_new = true;
    bool touched = false;
    NodeNames claimed;
    /// Nodes whose plan has a change on this source's behalf: not tried yet, or tried in vain.
    NodeNames pending;
    NodeNames failed;
  };
  struct Placement {
    Seat* seat = nullptr;
    ClaimPtr claim;
    bool had_landed = false;
  };
  /// Only nodes with a claim, or with something to report, have one.
  struct Record {
    /// In the order in which their sources apply.
    std::vector<Placement> placements;
    /// Those whose seats list the node as pending or failed.
    std::vector<std::string> pending_sources;
    std::vector<Loss> losses;
    std::unique_ptr<WriteFailure> failure;
  };

  void consult(Seat& seat, api::Time now);
  [[nodiscard]] std::vector<std::string> all_nodes_of(const Seat& seat) const;
  [[nodiscard]] std::vector<std::string> changed_nodes_of(const Seat& seat) const;
  [[nodiscard]] bool used_by_other(const Source& source, const std::string& node) const;
  bool show(Source& source, const std::string& name, api::Time now) const;
  void place(Seat& seat, const std::string& name);
  void set_claim(Seat& seat, const std::string& name, ClaimPtr claim);
  bool review(const std::string& name);
  void set_pending(const std::string& name, Record& record, std::vector<std::string> sources);
  [[nodiscard]] const Record& record_of(const std::string& node) const;

  const informer::Indexer<api::Node>& nodes_;
  std::map<std::string, Seat, std::less<>> seats_;
  /// The same seats, in the order in which they apply.
  std::vector<Seat*> order_;
  std::unordered_map<std::string, Record> records_;
  /// Nodes to look at in the next settlement. False if only a write failed, which is no reason to try again.
  std::map<std::string, bool> dirty_;
  bool sources_changed_ = false;
};

}  // namespace lbo::nodes
