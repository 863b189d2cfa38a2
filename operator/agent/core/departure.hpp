#pragma once

#include <optional>

#include "operator/agent/protocol/packet.hpp"

namespace lbo::agent {

/// Why the agent was told to stop, which the signal does not say.
enum class Departure {
  Replaced,     ///< Another agent will run here, as in an upgrade.
  Released,     ///< The node is no member any more, and drains.
  Uninstalled,  ///< No agent will be left anywhere.
};

/// What the API server has said to a stopping agent.
enum class StopReason {
  /// The agent's DaemonSet or namespace is gone, or is being deleted.
  Deleted,
  /// The DaemonSet is there, and the node has or lacks the agent's label.
  NodeSelected,
  NodeUnselected,
  /// 401 or 403. An uninstall takes the agent's rights away, but an API server that is starting says the
  /// same.
  Denied,
  NoAnswer,
};

/// Concludes from the API server's answers so far.
class DepartureJudge {
 public:
  /// A denial that lasts this long is an uninstall.
  static constexpr std::chrono::seconds kLongestDenial{60};

  /// `member` says that the orders name the node as a candidate.
  void on_answer(StopReason answer, bool member, Instant now);
  [[nodiscard]] std::optional<Departure> departure() const { return departure_; }

 private:
  std::optional<Departure> departure_;
  std::optional<Instant> denied_since_;
};

}  // namespace lbo::agent
