#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "operator/nodes/contests.hpp"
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

/// Merges every source's claims on every node. It has no I/O and no clock: the operator, `plan` and
/// `explain` all drive it.
///
/// Changes are only noted until `settle`, which then costs in proportion to them: a changed node is shown to
/// the sources that read what changed, and a changed source is shown the nodes in its scope.
class Board {
 public:
  struct Settlement {
    /// Nodes whose claims or state changed, and that now need a write or have an unreadable ledger.
    std::vector<std::string> nodes;
    /// Sources whose status may have changed, in the order in which they apply.
    std::vector<std::shared_ptr<Source>> sources;
  };

  /// `nodes` must have the holder index.
  explicit Board(const informer::Indexer<api::Node>& nodes) : nodes_(nodes) {}

  /// Replaces any source with the same id.
  void put(std::shared_ptr<Source> source);
  void drop(const std::string& id);
  /// The node is new, or anything about it may have changed.
  void node_changed(const std::string& name);
  void node_changed(const api::Node& before, const api::Node& after);
  void node_deleted(const std::string& name);
  /// Has the node planned in the next settlement, although nothing about it changed.
  void check(const std::string& name) { to_plan_[name] = true; }
  /// Records the failure for each of the sources, until the node needs no write on its behalf.
  void write_failed(const std::string& name, const std::vector<std::string>& sources,
                    const WriteFailure& failure);
  void set_contests(const std::string& name, std::vector<Contest> contests);

  [[nodiscard]] bool has_changes() const {
    return evaluation_ || !to_evaluate_.empty() || !to_plan_.empty() || !touched_.empty();
  }
  /// Does some of the work, and returns the settlement once none is left. The budget is in units of about a
  /// microsecond: one for each node of an evaluation, and two for each label of a node that is planned.
  std::optional<Settlement> settle_some(std::size_t budget = 500);
  Settlement settle();

  // All below describe the last settlement.
  [[nodiscard]] const Source* find(std::string_view id) const;
  /// With `before`, only those of the sources that apply before it. Valid until the board changes.
  [[nodiscard]] std::span<const SourceClaim> claims_on(const std::string& node,
                                                       const Source* before = nullptr) const;
  [[nodiscard]] Plan plan_for(const api::Node& node, const Exclusions& excluded = {}) const {
    return plan(node, claims_on(node.name), excluded);
  }
  /// Whether the node was once seen with all of the source's present claim, so that a difference is drift.
  [[nodiscard]] bool was_applied(const std::string& node, std::string_view id) const;
  /// Whether the server refused the source's last write to the node.
  [[nodiscard]] bool was_refused(const std::string& node, const std::string& id) const;
  /// Whether writes for the source are still to be tried. It costs nothing, unlike `progress`.
  [[nodiscard]] bool is_busy(std::string_view id) const;
  [[nodiscard]] Progress progress(std::string_view id) const;

 private:
  using NodePtr = std::shared_ptr<const api::Node>;
  struct SourceState {
    /// The key in `sources_`, which outlives each source that is put under it.
    std::string_view id;
    std::shared_ptr<Source> source;
    /// The source has not yet been evaluated on the nodes in its scope.
    bool is_new = true;
    NodeNames to_show;
    DenseNodeNames claimed;
    /// Nodes whose plan has a change on this source's behalf that is still to be tried.
    NodeNames pending;
    /// Nodes on which such a change failed, or keeps being undone.
    NodeNames failing;
  };
  struct InOrder {
    bool operator()(const SourceState* a, const SourceState* b) const {
      return a->source->applies_before(*b->source);
    }
  };
  using SourceSet = std::set<SourceState*, InOrder>;
  /// One source is shown some nodes, and then asked for its claims on them. A node that changes meanwhile is
  /// shown again in the source's next evaluation.
  struct Evaluation {
    SourceState* state = nullptr;
    bool is_new = false;
    std::vector<NodePtr> nodes;
    std::size_t next = 0;
    bool all_shown = false;
    /// The nodes that were deleted since the evaluation began.
    NodeNames deleted;
  };
  struct Placement {
    SourceState* state = nullptr;
    ClaimPtr claim;
    bool was_applied = false;
  };
  /// Rarely needed, so kept apart from the record.
  struct WriteProblems {
    std::map<std::string, WriteFailure> failures;
    std::vector<Contest> contests;
  };
  /// Only nodes with a claim, or with something to report, have one.
  struct NodeRecord {
    /// In the order in which their sources apply.
    std::vector<Placement> placements;
    /// The placements in the form that the planner takes.
    std::vector<SourceClaim> claims;
    /// The sources that list the node as pending or failing.
    std::vector<std::string> listed_by;
    std::vector<Loss> losses;
    bool ledger_unreadable = false;
    /// A claim has changed, and the node is in `to_plan_` for it.
    bool awaits_review = false;
    std::unique_ptr<WriteProblems> problems;
  };

  void index(SourceState& state);
  void retire(SourceState& state);
  void show_later(SourceState& state, const std::string& name);
  void show_to_readers(std::string_view key, const std::string& name, const Source* after);
  void show_to_holder(const std::string& holder, const std::string& name);
  void begin_evaluation(SourceState& state);
  std::size_t evaluate(std::size_t most);
  void show(const Evaluation& open, std::span<const NodePtr> batch);
  void finish_showing(Evaluation& open);
  void place_claims(const Evaluation& open, std::span<const NodePtr> batch);
  [[nodiscard]] std::vector<NodePtr> nodes_named(const NodeNames& names) const;
  [[nodiscard]] std::vector<NodePtr> all_nodes_of(const SourceState& state) const;
  [[nodiscard]] bool is_claimed(std::string_view key) const;
  void set_claim(SourceState& state, const std::string& name, const ClaimPtr& claim);
  void claim_changed(const Source& source, const std::string& name, const Claim& claim);
  bool review(const api::Node& node);
  void relist(const std::string& name, NodeRecord& record, const std::vector<std::string>& planned);
  WriteProblems& problems_on(const std::string& name);
  [[nodiscard]] const NodeRecord& record_of(const std::string& node) const;
  [[nodiscard]] static std::size_t position_of(const NodeRecord& record, const Source& source);

  const informer::Indexer<api::Node>& nodes_;
  std::map<std::string, SourceState, std::less<>> sources_;
  std::map<std::string, SourceState*, std::less<>> by_mark_;
  /// By the label keys that they read.
  std::map<std::string, std::set<SourceState*>, std::less<>> readers_;
  std::unordered_map<std::string, NodeRecord> records_;
  /// The nodes whose records have a loss or an unreadable ledger.
  NodeNames with_findings_;
  /// The hashes of the label keys that any claim has ever touched. A stale hash only causes a needless plan.
  std::unordered_set<std::size_t> claimed_keys_;

  // The work of the next settlement, in the order in which it is done, and its result so far.
  std::optional<Evaluation> evaluation_;
  SourceSet to_evaluate_;
  /// The value is false if the node is here only because a write failed, which is no reason to write again.
  std::map<std::string, bool> to_plan_;
  SourceSet touched_;
  std::vector<std::string> to_write_;
};

}  // namespace lbo::nodes
