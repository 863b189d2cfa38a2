#include "operator/loadbalancer/pool_state.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "operator/api/field.hpp"

namespace lbo::loadbalancer {
namespace {

constexpr std::array<std::string_view, 3> kMemberStates{"Joining", "Serving", "Leaving"};

struct StoredTimes {
  std::string_view list;
  std::string_view field;
  std::map<std::string, kube::Time> PoolState::* times;
};
constexpr std::array<StoredTimes, 3> kStoredTimes{{{"notServing", "since", &PoolState::not_serving},
                                                   {"passedOver", "until", &PoolState::passed_over},
                                                   {"fitSpares", "since", &PoolState::fit_spares}}};

/// Rounded up, so that no timer fires early for a new leader.
std::string stored_time(kube::Time time) {
  return kube::format_time(std::chrono::ceil<std::chrono::seconds>(time));
}

boost::json::value node_statuses_in(const boost::json::object& status) {
  const boost::json::value* const found = status.if_contains("nodeStatuses");
  return found != nullptr ? *found : nullptr;
}

}  // namespace

std::string_view name_of(MemberState state) {
  return kMemberStates[std::to_underlying(state)];
}

std::map<std::string, MemberState> stored_members(const boost::json::object& status) {
  const boost::json::value json = node_statuses_in(status);
  std::vector<std::string> ignored;
  std::map<std::string, MemberState> members;
  for (const api::Field& node : api::Field(&json, "", ignored)["nodes"].items()) {
    const auto* const state = std::ranges::find(kMemberStates, node["state"].text());
    members[node["name"].text()] = state == kMemberStates.end()
                                       ? MemberState::Serving
                                       : static_cast<MemberState>(state - kMemberStates.begin());
  }
  return members;
}

nodes::NodeNames published_members(const boost::json::object& status) {
  const boost::json::value json = node_statuses_in(status);
  std::vector<std::string> ignored;
  nodes::NodeNames waiting;
  for (const api::Field& item : api::Field(&json, "", ignored)["handovers"].items())
    waiting.insert(item["from"].text());
  nodes::NodeNames published;
  for (const auto& [name, state] : stored_members(status)) {
    if (state == MemberState::Serving || (state == MemberState::Leaving && waiting.contains(name)))
      published.insert(name);
  }
  return published;
}

PoolState stored_state(const boost::json::object& status, const nodes::NodeNames& held) {
  const boost::json::value json = node_statuses_in(status);
  std::vector<std::string> ignored;
  const api::Field stored(&json, "", ignored);
  PoolState state{.members = held};
  for (const api::Field& item : stored["handovers"].items()) {
    const auto reason = health_named(item["reason"].text());
    const auto since = kube::parse_time(item["since"].text());
    Handover handover{.from = item["from"].text(), .to = item["to"].text()};
    // One whose replacement is not marked is decided afresh, since its reason may have passed.
    const bool is_new = std::ranges::none_of(state.handovers, [&](const Handover& other) {
      return other.to == handover.to || other.to == handover.from;
    });
    if (!reason || !since || !is_new || handover.from == handover.to || !state.members.contains(handover.to))
      continue;
    handover.reason = *reason;
    handover.since = *since;
    handover.attempt = static_cast<int>(item["attempt"].integer(1, 1'000'000).value_or(1));
    handover.released = state.members.erase(handover.from) == 0;
    if (!handover.released) state.leaving.insert(handover.from);
    state.handovers.push_back(std::move(handover));
  }
  for (const auto& [list, field, times] : kStoredTimes) {
    for (const api::Field& item : stored[list].items()) {
      if (const auto time = kube::parse_time(item[field].text())) (state.*times)[item["name"].text()] = *time;
    }
  }
  return state;
}

void store(const PoolState& state, boost::json::object& node_statuses) {
  boost::json::array handovers;
  for (const Handover& handover : state.handovers) {
    handovers.push_back(boost::json::object{{"from", handover.from},
                                            {"to", handover.to},
                                            {"reason", reason_of(handover.reason)},
                                            {"since", stored_time(handover.since)},
                                            {"attempt", handover.attempt}});
  }
  if (!handovers.empty()) node_statuses["handovers"] = std::move(handovers);
  for (const auto& [list, field, times] : kStoredTimes) {
    boost::json::array items;
    for (const auto& [name, time] : state.*times) {
      items.push_back(boost::json::object{{"name", name}, {field, stored_time(time)}});
    }
    if (!items.empty()) node_statuses[list] = std::move(items);
  }
}

}  // namespace lbo::loadbalancer
