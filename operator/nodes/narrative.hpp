#pragma once

#include <string>
#include <vector>

#include "operator/nodes/board.hpp"

namespace lbo::nodes {

/// Something about a patch that deserves an Event on the node.
struct Notice {
  /// DriftRepaired, LabelOverwritten or TaintOverwritten.
  std::string reason;
  std::string note;
};

/// A plan in words.
struct Narrative {
  /// What changes and why: `+label a=b (NodeProfile edge) -label c (HostInventory racks is gone)`.
  std::string line;
  /// The first source that it is written for, if any.
  std::string object;
  /// Marked, Released or DriftRepaired.
  std::string reason;
  std::vector<Notice> notices;
};

inline constexpr std::string_view kDriftRepaired = "DriftRepaired";

/// Call it before the plan is sent: the board forgets the reasons once it has landed.
[[nodiscard]] Narrative narrate(const Board& board, const std::string& node, const Plan& plan);

}  // namespace lbo::nodes
