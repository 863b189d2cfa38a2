#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>

#include <boost/json/object.hpp>

#include "informer/kube/time.hpp"

/// Make before break, for a node that a load balancer no longer asks for and that has no one replacement.
namespace lbo::loadbalancer {

/// The longest that such a node waits for its successors.
inline constexpr std::chrono::minutes kLongestDeparture{5};

/// The nodes that go on serving for now, each with the time from which it has waited.
using Departures = std::map<std::string, kube::Time>;

/// A marked node that is no longer asked for.
struct OutgoingNode {
  std::string name;
  bool in_use = false;
  /// `lb-operator drain` took it out.
  bool drained = false;
};

/// The nodes that are asked for.
struct Successors {
  bool any_serves = false;
  /// One of them has not registered, or is up and does not serve yet.
  bool any_awaited = false;
};

/// Which of the outgoing nodes stay. A drained one stays, with no bound, only while no other node serves.
[[nodiscard]] Departures next_departures(std::span<const OutgoingNode> outgoing, Successors successors,
                                         const Departures& before, kube::Time now);

/// In `status.nodeStatuses`, a departure is a handover with no `to`.
[[nodiscard]] Departures stored_departures(const boost::json::object& status);
void store(const Departures& departures, boost::json::object& node_statuses);

}  // namespace lbo::loadbalancer
