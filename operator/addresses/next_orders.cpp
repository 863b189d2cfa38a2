#include "operator/addresses/next_orders.hpp"

#include <algorithm>
#include <set>

#include <boost/container_hash/hash.hpp>

#include "operator/addresses/floating_status.hpp"
#include "operator/addresses/placement.hpp"
#include "operator/addresses/proxy_targets.hpp"

namespace lbo::addresses {
namespace {

/// For a load balancer whose orders are lost: its status says who takes part for each vip, and who holds it.
Orders orders_from_status(const api::LoadBalancer& balancer, kube::Time now) {
  const FloatingStatus status = FloatingStatus::read(balancer.status);
  Orders orders{.balancer = balancer.key(),
                .heartbeat = status.heartbeat,
                .drain_for = status.drain_for,
                .bgp = status.announce == api::Announce::Bgp};
  std::set<std::string> peers;
  for (const VipStatus& one : status.addresses) {
    if (one.holders.empty()) continue;
    orders.groups.push_back({.id = one.vip.to_string(),
                             .addresses = {one.vip},
                             .peers = one.peers,
                             .holders = one.holder_names(),
                             .since = kube::format_time(now),
                             .reason = std::string(name_of(MoveReason::Start))});
    for (const Peer& peer : one.peers) peers.insert(peer.node);
  }
  orders.spread_over.assign_range(peers);
  return orders;
}

std::optional<net::Cidr> segment_of(const Ip& address, const std::string& interface, const Roster& roster) {
  return roster.bgp() || !interface.empty() ? std::nullopt : roster.subnet_of(address);
}

/// An address with `endpoints` is left out if no member has one.
void want_on(const LocalEndpoints* endpoints, const Ip& address, Traits traits, const Roster& roster,
             std::map<Traits, std::vector<Ip>>& wanted) {
  if (endpoints != nullptr) {
    traits.nodes = endpoints->among(roster.names());
    if (traits.nodes->empty()) return;
  }
  wanted[traits].push_back(address);
}

/// Until the Services are known, and while the spec cannot be read, their addresses stay as they are.
void keep_services(const Orders& before, const Roster& roster, std::map<Traits, std::vector<Ip>>& wanted,
                   std::vector<Group>& untouched) {
  for (const Group& group : before.groups) {
    if (!group.services) continue;
    if (roster.cluster().services_state != ServicesState::Known) {
      untouched.push_back(group);
      continue;
    }
    const auto& announced = roster.cluster().services_of(before.balancer).announced;
    for (const Ip& address : group.addresses) {
      const auto found = announced.find(address);
      if (found == announced.end()) continue;
      Traits traits{true, address.is_v6(), group.active_active, group.interface,
                    segment_of(address, group.interface, roster)};
      want_on(found->second.get(), address, std::move(traits), roster, wanted);
    }
  }
}

void want_services(const api::FloatingProvider& floating, const ServiceAddresses& services,
                   const Roster& roster, std::map<Traits, std::vector<Ip>>& wanted) {
  for (const auto& [address, endpoints] : services.announced) {
    Traits traits{true, address.is_v6(), floating.active_active, floating.interface,
                  segment_of(address, floating.interface, roster)};
    want_on(endpoints.get(), address, std::move(traits), roster, wanted);
  }
}

/// A member gets its share as soon as it is first fit. After that nothing moves to it until all is steady, so
/// that a member that fails again and again does not take addresses with it each time.
std::vector<std::string> rebalance(Grouping& grouping, const Roster& roster,
                                   std::vector<std::string> spread_over, bool steady) {
  std::erase_if(spread_over,
                [&](const std::string& node) { return !std::ranges::binary_search(roster.names(), node); });
  std::set<std::string> targets;
  for (const std::string& node : roster.names()) {
    if (steady || !std::ranges::contains(spread_over, node)) targets.insert(node);
  }
  if (targets.empty() || !grouping.is_settled()) return spread_over;

  const std::set<std::string> given = grouping.spread(targets);
  if (steady && given.empty()) grouping.merge();
  for (const std::string& node : targets) {
    const auto fit = [&](const Group& group) { return !group.holders.empty() && roster.is_fit(group, node); };
    const auto unreported = [&](const Group& group) {
      return group.peer(node) != nullptr && roster.cluster().agents.report(node, group.id) == nullptr;
    };
    if (given.empty() && !std::ranges::contains(spread_over, node) &&
        std::ranges::any_of(grouping.groups(), fit) && std::ranges::none_of(grouping.groups(), unreported)) {
      spread_over.push_back(node);
    }
  }
  std::ranges::sort(spread_over);
  return spread_over;
}

void add_members(const Orders& before, const Roster& roster, const ProxyTargets* targets, Orders& orders) {
  // Whether each takes part for a vip.
  std::map<std::string, bool> nodes;
  for (const std::string& node : roster.names()) nodes[node] = false;
  for (const Group& group : orders.groups) {
    for (const Peer& peer : group.peers) nodes[peer.node] = nodes[peer.node] || !group.services;
  }
  for (const auto& [name, has_vips] : nodes) {
    const Member* const old = before.member(name);
    Member member = old != nullptr && has_vips ? *old : Member{name};
    if (const auto node = roster.cluster().nodes.find(name)) member.node_address = Ip::parse(node->address);
    if (has_vips && targets != nullptr) targets->describe(member);
    orders.members.push_back(std::move(member));
  }
}

std::vector<Ip> conflicts_in(const std::vector<Group>& groups, const Agents& agents) {
  std::set<Ip> conflicts;
  for (const Group& group : groups) {
    for (const Peer& peer : group.peers) {
      const GroupReport* const report = agents.report(peer.node, group.id);
      if (report == nullptr) continue;
      for (const AddressFault& fault : report->faults) {
        if (fault.problem == Problem::InUse && std::ranges::contains(group.addresses, fault.address)) {
          conflicts.insert(fault.address);
        }
      }
    }
  }
  return {conflicts.begin(), conflicts.end()};
}

}  // namespace

Orders next_orders(const api::LoadBalancer& balancer, const std::vector<Grant>& vips, const Pool& pool,
                   const Cluster& cluster, Moment moment) {
  const Orders* const in_force = cluster.orders_of(balancer.key());
  Orders before = in_force != nullptr ? *in_force : orders_from_status(balancer, moment.now);
  const std::int64_t generation = before.generation + 1;
  const bool frozen = cluster.is_frozen(balancer);
  const api::FloatingProvider floating = balancer.providers.floating.value_or(api::FloatingProvider());
  Orders orders{.balancer = balancer.key(),
                .generation = before.generation,
                .heartbeat = frozen ? before.heartbeat : floating.heartbeat,
                .drain_for = before.drain_for,
                .bgp = frozen ? before.bgp : floating.announce == api::Announce::Bgp,
                .communities = frozen ? before.communities : floating.communities};

  for (Group& group : before.groups) observe_holders(group, before.bgp, cluster, moment.now);
  const Roster roster(pool, before.groups, orders.bgp, cluster);
  for (Group& group : before.groups) finish_move(group, roster);

  std::map<Traits, std::vector<Ip>> wanted;
  for (const Grant& one : vips) {
    wanted[{false, one.vip.is_v6(), one.active_active, one.interface,
            segment_of(one.vip, one.interface, roster)}]
        .push_back(one.vip);
  }
  std::vector<Group> untouched;
  if (frozen || (floating.services && cluster.services_state != ServicesState::Known)) {
    keep_services(before, roster, wanted, untouched);
  } else if (floating.services) {
    want_services(floating, cluster.services_of(balancer.key()), roster, wanted);
  }

  Grouping grouping(balancer.key(), generation, roster);
  if (grouping.assign(before.groups, wanted)) before.spread_over.clear();
  orders.spread_over = rebalance(grouping, roster, before.spread_over, moment.steady);
  choose_peers(grouping, roster, generation);
  for (Group& group : grouping.groups()) orders.groups.push_back(std::move(group));
  orders.groups.append_range(untouched);
  std::ranges::sort(orders.groups, {}, &Group::id);
  orders.conflicts = conflicts_in(orders.groups, cluster.agents);

  // While the spec is frozen the ports stay as they are. If the orders are lost, the pods alone tell them.
  const api::LoadBalancer unreadable{};
  const bool keeps_ports = frozen && in_force != nullptr;
  std::optional<ProxyTargets> targets;
  if (!vips.empty() && !keeps_ports) targets.emplace(balancer.invalid ? unreadable : balancer, pool.pods);
  if (!frozen) orders.drain_for = targets ? targets->drain_for() : std::chrono::nanoseconds();
  add_members(before, roster, targets ? &*targets : nullptr, orders);

  if (in_force == nullptr || orders != *in_force) orders.generation = generation;
  return orders;
}

std::size_t health_digest(const Pool& pool, const Cluster& cluster) {
  std::size_t digest = 0;
  for (const PoolMember& member : pool.members) {
    const auto node = cluster.nodes.find(member.node);
    std::set<std::string> unreachable;
    bool holds = false;
    bool serves = true;
    if (const Report* const report = cluster.agents.report(member.node)) {
      for (const GroupReport& group : report->groups) {
        unreachable.insert_range(group.unreachable);
        holds = holds || group.holds;
        serves = serves && group.serves;
      }
    }
    boost::hash_combine(digest,
                        std::tuple(member.node, member.proxy_serves, member.leaving, node && node->ready,
                                   cluster.agents.ability(member.node).answer, holds, serves, unreachable));
  }
  return digest;
}

}  // namespace lbo::addresses
