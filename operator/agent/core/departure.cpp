#include "operator/agent/core/departure.hpp"

namespace lbo::agent {

void DepartureJudge::on_answer(StopReason answer, bool member, Instant now) {
  denied_since_ = answer == StopReason::Denied ? std::optional(denied_since_.value_or(now)) : std::nullopt;
  switch (answer) {
    case StopReason::Deleted:
      departure_ = Departure::Uninstalled;
      break;
    case StopReason::NodeSelected:
      departure_ = Departure::Replaced;
      break;
    case StopReason::NodeUnselected:
      departure_ = Departure::Released;
      break;
    case StopReason::Denied:
      if (now - *denied_since_ >= kLongestDenial) departure_ = Departure::Uninstalled;
      break;
    case StopReason::NoAnswer:
      // Leaving the tables harms least: the node is silent, and its connections live.
      if (!departure_) departure_ = member ? Departure::Replaced : Departure::Released;
      break;
  }
}

}  // namespace lbo::agent
