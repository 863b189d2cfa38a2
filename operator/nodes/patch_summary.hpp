#pragma once

#include <string>
#include <vector>

#include "operator/nodes/board.hpp"

namespace lbo::nodes {

/// Something about a patch that deserves an Event on the node.
struct Notice {
  /// DriftRepaired, LabelOverwritten, TaintOverwritten or AnnotationOverwritten.
  std::string reason;
  std::string note;
};

enum class Purpose { Mark, Release, RepairDrift };

/// A plan in words.
struct PatchSummary {
  /// What changes and why: `+label a=b (NodeProfile edge) -label c (HostInventory racks is gone)`.
  std::string line;
  /// The first source that it is written for, if any.
  std::string object;
  Purpose purpose = Purpose::Mark;
  std::vector<Notice> notices;

  /// The purpose as the `reason` of a log line.
  [[nodiscard]] std::string_view reason() const;
};

/// Call it before the plan is sent: the board forgets the reasons once it has landed.
[[nodiscard]] PatchSummary summarize(const Board& board, const std::string& node, const Plan& plan);

}  // namespace lbo::nodes
