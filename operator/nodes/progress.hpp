#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/api/condition.hpp"

namespace lbo::nodes {

/// How far one source's claims have got. Every list is in the order of the nodes' names.
struct Progress {
  std::vector<std::string> claimed;
  /// The claimed nodes that have all that the source can put there.
  std::vector<std::string> marked;
  /// Nodes that wait for a write, to gain or to lose its marks.
  std::vector<std::string> pending;

  // One line for each node: its name and what is wrong.
  /// Another source won one of its keys.
  std::vector<std::string> conflicts;
  std::vector<std::string> failed_writes;
  std::vector<std::string> unreadable_ledgers;
  /// Another client keeps undoing one of its marks.
  std::vector<std::string> contested;

  /// NodeWriteFailed, LedgerUnreadable, MarkContested or Marking; nothing once every write has landed.
  [[nodiscard]] std::optional<api::Verdict> unfinished() const;
};

}  // namespace lbo::nodes
