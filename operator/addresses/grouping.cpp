#include "operator/addresses/grouping.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "informer/kube/names.hpp"

namespace lbo::addresses {
namespace {

/// This many groups with the same traits are left as they are, however few the members.
constexpr std::size_t kFewGroups = 4;
/// With this many, a new vip joins one of them and is not probed in a group of its own.
constexpr std::size_t kManyGroups = 64;

bool is_in_force(const std::string& id, const Cluster& cluster) {
  return std::ranges::any_of(cluster.orders, [&](const auto& entry) {
    return std::ranges::contains(entry.second->groups, id, &Group::id);
  });
}

}  // namespace

std::string DraftGroup::destination() const {
  return !move_to.empty() || holders.empty() ? move_to : holders.front();
}

Grouping::Grouping(std::string balancer, std::int64_t generation, const Roster& roster)
    : balancer_(std::move(balancer)), generation_(generation), roster_(roster) {}

bool Grouping::assign(const std::vector<Group>& in_force, const std::map<Traits, std::vector<Ip>>& wanted) {
  std::map<Ip, const Traits*> homeless;
  std::size_t vips = 0;
  for (const auto& [traits, addresses] : wanted) {
    for (const Ip& address : addresses) homeless.emplace(address, &traits);
    if (!traits.services) vips += addresses.size();
  }
  const std::size_t of_services = homeless.size() - vips;

  std::map<Ip, const Group*> origins;
  for (const Group& group : in_force) {
    std::map<const Traits*, std::vector<Ip>> parts;
    const Traits* largest = nullptr;
    for (const Ip& address : group.addresses) {
      const auto found = homeless.find(address);
      if (found == homeless.end() || found->second->services != group.services) continue;
      parts[found->second].push_back(address);
      if (largest == nullptr || parts[found->second].size() > parts[largest].size()) largest = found->second;
    }
    if (largest == nullptr) continue;
    DraftGroup& kept = groups_.emplace_back(group, *largest);
    kept.addresses = std::move(parts.extract(largest).mapped());
    kept.interface = largest->interface;
    kept.active_active = largest->active_active;
    if (!std::ranges::binary_search(eligible(*largest), kept.move_to)) kept.move_to.clear();
    for (const Ip& address : kept.addresses) homeless.erase(address);
    for (const Ip& address : parts | std::views::values | std::views::join) origins[address] = &group;
  }

  const std::size_t inherited = groups_.size();
  bool grew = false;
  for (const auto& [traits, addresses] : wanted) {
    const std::vector<Ip> left(std::from_range, addresses | std::views::filter([&](const Ip& address) {
                                                  return homeless.contains(address);
                                                }));
    const bool alone = (traits.services ? of_services : vips) == 1;
    if (!left.empty() && place(traits, left, origins, inherited, alone)) grew = true;
  }
  return grew;
}

/// A new vip starts in a new group, so that the group's holder shows that this very address was probed. The
/// address of a Service joins a group that is held already, and answers at once.
bool Grouping::place(const Traits& traits, const std::vector<Ip>& addresses,
                     const std::map<Ip, const Group*>& origins, std::size_t inherited, bool alone) {
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index].traits == traits) open.push_back(index);
  }
  if (!traits.services && open.size() < kManyGroups) {
    std::erase_if(open, [&](std::size_t index) { return index < inherited; });
  }

  // The members that would take a new group.
  const Group sample{
      .services = traits.services, .addresses = {addresses.front()}, .interface = traits.interface};
  NodeList takers;
  for (const std::string& node : eligible(traits)) {
    const auto has_it = [&](std::size_t index) { return groups_[index].destination() == node; };
    if (!alone && !traits.active_active && roster_.may_take(sample, node) &&
        std::ranges::none_of(open, has_it))
      takers.push_back(node);
  }
  const auto unheld =
      std::ranges::count(open, "", [&](std::size_t index) { return groups_[index].destination(); });
  if (std::cmp_greater_equal(unheld, takers.size())) takers.clear();

  Loads loads = loads_of(traits.services);
  const auto load_of = [&](std::size_t index) { return loads[groups_[index].destination()]; };
  bool grew = false;
  for (const Ip& address : addresses) {
    const auto origin = origins.find(address);
    const std::string holder =
        origin == origins.end() || origin->second->holders.empty() ? "" : origin->second->holders.front();
    // An address that changes its group stays on its node if it can.
    const auto cost = [&](const std::string& node) {
      return std::pair(node.empty() || node != holder, loads[node]);
    };
    const auto taker = std::ranges::min_element(takers, {}, cost);
    auto best = std::ranges::min_element(open, {}, [&](std::size_t index) {
      return std::pair(cost(groups_[index].destination()).first, load_of(index));
    });
    if (best == open.end() || (taker != takers.end() && cost(*taker) < cost(groups_[*best].destination()))) {
      best = open.insert(open.end(), add_group(traits, address));
      grew = grew || (origin == origins.end() && !traits.nodes);
      if (taker != takers.end()) {
        groups_.back().move_to = *taker;
        takers.erase(taker);
      }
    } else {
      groups_[*best].addresses.push_back(address);
    }
    if (origin != origins.end()) hand_over(*origin->second, groups_[*best]);
    ++loads[groups_[*best].destination()];
  }
  return grew;
}

std::set<std::string> Grouping::spread(const std::set<std::string>& targets) {
  std::set<std::string> given;
  for (const bool services : {false, true}) {
    Loads loads = loads_of(services);
    const std::size_t settled = groups_.size();
    for (std::size_t index = 0; index < settled; ++index) {
      if (groups_[index].services != services || groups_[index].active_active) continue;
      const std::string holder = groups_[index].destination();
      NodeList fit;
      std::size_t total = 0;
      for (const std::string& node : eligible(groups_[index].traits)) {
        if (node != holder && !roster_.is_fit(groups_[index], node)) continue;
        fit.push_back(node);
        total += loads[node];
      }
      if (!std::ranges::contains(fit, holder)) continue;
      const std::size_t share = (total + fit.size() - 1) / fit.size();
      const std::size_t least_share = total / fit.size();
      std::erase_if(fit, [&](const std::string& node) { return !targets.contains(node); });

      while (!fit.empty() && groups_[index].move_to.empty() && loads[holder] > least_share) {
        const std::string target =
            std::ranges::min(fit, {}, [&](const std::string& node) { return loads[node]; });
        // A move costs UDP flows, so a difference of a tenth is left alone.
        if (loads[holder] <= loads[target] + std::max<std::size_t>(1, loads[holder] / 10)) break;
        const std::size_t count = std::min({(loads[holder] - loads[target]) / 2, loads[holder] - least_share,
                                            share - loads[target], groups_[index].addresses.size()});
        if (count == 0) break;
        split(index, count, target);
        loads[holder] -= count;
        loads[target] += count;
        given.insert(target);
      }
    }
  }
  return given;
}

void Grouping::split(std::size_t from, std::size_t count, const std::string& target) {
  std::vector<Ip>& addresses = groups_[from].addresses;
  if (count == addresses.size()) {
    groups_[from].move_to = target;
    return;
  }
  const std::vector<Ip> moved(addresses.end() - static_cast<std::ptrdiff_t>(count), addresses.end());
  addresses.resize(addresses.size() - count);
  const Traits traits = groups_[from].traits;
  auto to = std::ranges::find_if(groups_, [&](const DraftGroup& group) {
    return traits.services && group.traits == traits && group.destination() == target;
  });
  if (to == groups_.end()) {
    add_group(traits, moved.front());
    to = std::prev(groups_.end());
    to->addresses.clear();
    to->move_to = target;
  }
  to->addresses.append_range(moved);
  hand_over(groups_[from], *to);
}

void Grouping::merge() {
  std::map<Traits, std::size_t> counts;
  for (const DraftGroup& group : groups_) ++counts[group.traits];
  std::map<std::pair<Traits, std::string>, DraftGroup*> kept;
  for (DraftGroup& group : groups_) {
    if (group.holders.empty() || !group.move_to.empty()) continue;
    const auto [into, is_first] = kept.try_emplace({group.traits, group.destination()}, &group);
    std::size_t& count = counts[group.traits];
    if (is_first || count <= std::max(kFewGroups, eligible(group.traits).size())) continue;
    into->second->addresses.append_range(std::exchange(group.addresses, {}));
    hand_over(group, *into->second);
    --count;
  }
  std::erase_if(groups_, [](const DraftGroup& group) { return group.addresses.empty(); });
}

bool Grouping::is_settled() const {
  return std::ranges::all_of(groups_, [&](const DraftGroup& group) {
    const auto could_hold = [&](const std::string& node) {
      const GroupReport* const report = roster_.cluster().agents.report(node, group.id);
      return roster_.is_fit(group, node) && (report == nullptr || report->faults.empty());
    };
    const auto knows_no_groups = [&](const Peer& peer) {
      const GroupReport* const report = roster_.cluster().agents.report(peer.node, group.id);
      return report != nullptr && report->by_address;
    };
    return group.move_to.empty() && std::ranges::none_of(group.peers, knows_no_groups) &&
           (!group.holders.empty() || std::ranges::none_of(eligible(group.traits), could_hold));
  });
}

const NodeList& Grouping::eligible(const Traits& traits) const {
  return traits.nodes ? *traits.nodes : roster_.names();
}

Grouping::Loads Grouping::loads_of(bool services) const {
  Loads loads;
  for (const DraftGroup& group : groups_) {
    if (group.services == services) loads[group.destination()] += group.addresses.size();
  }
  return loads;
}

std::size_t Grouping::add_group(const Traits& traits, const Ip& first) {
  std::string id = first.to_string();
  if (traits.services || std::ranges::contains(groups_, id, &Group::id) ||
      is_in_force(id, roster_.cluster())) {
    id = std::format("{}.{}.{}", kube::sha256_of(balancer_).substr(0, 10), generation_, groups_made_++);
  }
  groups_.emplace_back(Group{.id = std::move(id),
                             .services = traits.services,
                             .addresses = {first},
                             .interface = traits.interface,
                             .active_active = traits.active_active},
                       traits);
  return groups_.size() - 1;
}

/// Whoever may carry connections to addresses that change their group must be a peer of the new one.
void Grouping::hand_over(const Group& from, Group& to) const {
  if (to.since.empty() && to.holders.empty()) to.holders = from.holders;
  for (const Peer& peer : from.peers) {
    const auto known = std::ranges::find(to.peers, peer.node, &Peer::node);
    if (known == to.peers.end()) {
      to.peers.push_back({peer.node, PeerState::Released, peer.address, peer.mac, generation_});
    } else if (known->state == PeerState::Released) {
      known->released_in = generation_;
    }
  }
}

}  // namespace lbo::addresses
