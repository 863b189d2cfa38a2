#include "operator/addresses/ability.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "operator/addresses/grant.hpp"

namespace lbo::addresses {
namespace {

/// The groups that the node is known to be unable to hold, by their place in the orders.
std::vector<std::size_t> beyond(const Orders& orders, const std::string& node, const Agents& agents) {
  std::vector<std::size_t> groups;
  for (std::size_t index = 0; index < orders.groups.size(); ++index) {
    if (can_hold(orders.groups[index], orders.bgp, node, agents).answer == Ability::Answer::No) {
      groups.push_back(index);
    }
  }
  return groups;
}

/// Whether a peer has written, later than the node did, that the node's host does not answer.
bool is_reported_dead(const Group& group, const std::string& node, const Agents& agents) {
  return std::ranges::any_of(group.peers, [&](const Peer& peer) {
    const Report* const whole = agents.last_report(peer.node);
    const GroupReport* const report = whole != nullptr ? whole->find(group.id) : nullptr;
    return report != nullptr && std::ranges::contains(report->unreachable, node) &&
           informer::is_older(agents.last_report(node)->resource_version, whole->resource_version);
  });
}

}  // namespace

Ability can_hold(const api::LoadBalancer& balancer, const std::string& node, const Cluster& cluster) {
  const Orders* const orders = cluster.orders_of(balancer.key());
  if (orders == nullptr) return needs_agents(balancer, cluster) ? cluster.agents.ability(node) : Ability();
  Ability own = cluster.agents.ability(node);
  if (own.answer != Ability::Answer::Yes || orders->groups.empty()) return own;

  const std::vector<std::size_t> missed = beyond(*orders, node, cluster.agents);
  const auto does_better = [&](const Member& other) {
    const std::vector<std::size_t> its = beyond(*orders, other.node, cluster.agents);
    return cluster.agents.ability(other.node).answer == Ability::Answer::Yes && its.size() < missed.size() &&
           std::ranges::includes(missed, its);
  };
  if (missed.size() == orders->groups.size() ||
      (!missed.empty() && std::ranges::any_of(orders->members, does_better))) {
    return can_hold(orders->groups[missed.front()], orders->bgp, node, cluster.agents);
  }
  for (const Group& group : orders->groups) {
    Ability ability = can_hold(group, orders->bgp, node, cluster.agents);
    // A group is new for a moment whenever addresses are added or spread, which says nothing of the node.
    const bool unreported = group.peer(node) != nullptr && cluster.agents.report(node, group.id) == nullptr;
    if (ability.answer == Ability::Answer::Yes && !unreported) return ability;
    own = ability.answer == Ability::Answer::Unknown ? std::move(ability) : own;
  }
  const Report* const report = cluster.agents.report(node);
  if (own.answer == Ability::Answer::Yes && report != nullptr && report->groups.empty() &&
      std::ranges::all_of(orders->groups, [](const Group& group) { return group.holders.empty(); })) {
    return {Ability::Answer::Unknown, "its agent has not reported on the addresses"};
  }
  return own;
}

Ability can_hold(const Group& group, bool bgp, const std::string& node, const Agents& agents) {
  using enum Ability::Answer;
  Ability own = agents.ability(node);
  const Report* const report = agents.report(node);
  if (own.answer == No || report == nullptr) return own;

  const GroupReport* const on_group = report->find(group.id);
  if (on_group != nullptr && on_group->problem != Problem::None) {
    // A session takes some seconds to come up.
    return {on_group->problem == Problem::NoSession ? Unknown : No, on_group->detail};
  }
  if (on_group != nullptr) return own;
  if (bgp && std::ranges::none_of(report->sessions, &Session::established)) {
    return {Unknown, "it has no BGP session; see the BGPNeighbors' status"};
  }
  const Ip& address = group.addresses.front();
  if (!bgp && group.interface.empty() && !report->subnets.empty() &&
      !any_contains(report->subnets, address)) {
    return {No, std::format("no subnet of its interfaces holds {}; choose nodes on that segment, or set "
                            "spec.providers.floating.interface",
                            address.to_string())};
  }
  return own;
}

/// A dead holder never takes its claim back, so the claim that was written last counts. A holder that is
/// passed over while it lives writes again and names its rival, and then both count.
NodeList holders_of(const Group& group, bool bgp, const Cluster& cluster) {
  const Agents& agents = cluster.agents;
  NodeList claimants;
  for (const Peer& peer : group.peers) {
    const GroupReport* const report = agents.report(peer.node, group.id);
    if (report != nullptr && report->holds && cluster.is_ready(peer.node)) claimants.push_back(peer.node);
  }
  // A dead holder's claim must not count again when its successor fails too.
  if (claimants.size() == 1 && !std::ranges::contains(group.holders, claimants.front()) &&
      is_reported_dead(group, claimants.front(), agents)) {
    return {};
  }
  if (claimants.size() < 2) return claimants;

  const std::string last = std::ranges::max(claimants, informer::is_older, [&](const std::string& node) {
    return std::string_view(agents.report(node)->resource_version);
  });
  if (has_several_holders(group, bgp)) {
    const NodeList& dead = agents.report(last, group.id)->unreachable;
    std::erase_if(claimants, [&](const std::string& node) { return std::ranges::contains(dead, node); });
    return claimants;
  }
  std::set<std::string> holders{last};
  for (const std::string& node : claimants) {
    const std::string& rival = agents.report(node, group.id)->rival;
    if (std::ranges::contains(claimants, rival)) holders.insert({node, rival});
  }
  return {holders.begin(), holders.end()};
}

}  // namespace lbo::addresses
