#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "operator/api/node.hpp"
#include "operator/nodes/claim.hpp"

namespace lbo::nodes {

/// One label, taint or annotation to add (no `before`), change, or remove (no `after`).
struct Edit {
  enum class Kind { Label, Taint, Annotation };
  Kind kind = Kind::Label;
  std::string key;
  /// Only for a taint.
  std::string effect;
  /// For an annotation, `abridged`.
  std::optional<std::string> before;
  std::optional<std::string> after;
  /// The source that wants it, or that owned what is removed. Empty for a reserved key that nobody did.
  std::string source;
  /// The source that the node's ledger names for it, if any.
  std::string previous_owner;
  /// The edit releases the mark, by putting back the value that was there first.
  bool restores = false;

  /// Whether it replaces a value that someone else put there.
  [[nodiscard]] bool overwrites_foreign() const;
  /// `label key`, `taint key:Effect` or `annotation key`.
  [[nodiscard]] std::string mark() const;
  /// `+label key=value`, `-taint key=value:Effect`.
  [[nodiscard]] std::string to_string() const;
};

/// A key on which one source wanted another value than the source that won it.
struct Loss {
  std::string loser;
  std::string winner;
  /// As `Edit::mark` gives it.
  std::string what;
  friend bool operator==(const Loss&, const Loss&) = default;
};

struct Plan {
  std::vector<Edit> edits;
  /// The ledger's new text if it changes; an empty one removes the annotation.
  std::optional<std::string> ledger;
  /// The annotations whose originals are new in `ledger`. It has them `abridged`, until `send_patch` reads
  /// them.
  std::vector<std::string> unread_originals;
  /// The label keys whose Rancher annotations are dropped.
  std::vector<std::string> adopted;
  /// The sources on whose behalf anything is written, sorted.
  std::vector<std::string> sources;

  std::vector<Loss> losses;
  /// Why the ledger cannot be read. The plan then only adds reserved marks, which need no ledger.
  std::optional<std::string> unreadable_ledger;

  [[nodiscard]] bool empty() const { return edits.empty() && !ledger && adopted.empty(); }
};

/// What a plan leaves as it is, on the node and in the ledger.
struct Exclusions {
  /// By id. The empty id stands for the reserved marks that no source owns.
  std::set<std::string, std::less<>> sources;
  /// As `Edit::mark` gives them.
  std::set<std::string, std::less<>> marks;
};

/// What it takes to give a node its claims and to release what is no longer claimed. Planning again once
/// that is done yields nothing.
[[nodiscard]] Plan plan(const api::Node& node, std::span<const SourceClaim> claims,
                        const Exclusions& excluded = {});

}  // namespace lbo::nodes
