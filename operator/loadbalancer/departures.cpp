#include "operator/loadbalancer/departures.hpp"

#include "operator/api/field.hpp"
#include "operator/loadbalancer/node_health.hpp"

namespace lbo::loadbalancer {

Departures next_departures(std::span<const OutgoingNode> outgoing, Successors successors,
                           const Departures& before, kube::Time now) {
  Departures staying;
  for (const OutgoingNode& node : outgoing) {
    const auto known = before.find(node.name);
    const kube::Time since = known == before.end() ? now : known->second;
    const bool waits =
        node.drained ? !successors.any_serves
                     : (!successors.any_serves || successors.any_awaited) && now < since + kLongestDeparture;
    if (node.in_use && waits) staying.emplace(node.name, since);
  }
  return staying;
}

Departures stored_departures(const boost::json::object& status) {
  std::vector<std::string> ignored;
  Departures departures;
  const api::Field stored(status.if_contains("nodeStatuses"), "", ignored);
  for (const api::Field& item : stored["handovers"].items()) {
    const auto since = kube::parse_time(item["since"].text());
    if (since && item["to"].text().empty()) departures.emplace(item["from"].text(), *since);
  }
  return departures;
}

void store(const Departures& departures, boost::json::object& node_statuses) {
  for (const auto& [name, since] : departures) {
    boost::json::value& handovers = node_statuses.emplace("handovers", boost::json::array()).first->value();
    handovers.get_array().push_back(
        boost::json::object{{"from", name},
                            {"reason", reason_of(NodeHealth::NoLongerMatches)},
                            {"since", kube::format_time(std::chrono::ceil<std::chrono::seconds>(since))}});
  }
}

}  // namespace lbo::loadbalancer
