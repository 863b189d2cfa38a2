#include "operator/addresses/roster.hpp"

#include <algorithm>

#include "operator/addresses/ability.hpp"

namespace lbo::addresses {

Roster::Roster(const Pool& pool, const std::vector<Group>& groups, bool bgp, const Cluster& cluster)
    : cluster_(cluster), bgp_(bgp) {
  std::set<net::Cidr> subnets;
  for (const PoolMember& member : pool.members) {
    const auto node = cluster.nodes.find(member.node);
    if (!node) continue;
    if (!node->ready) down_.insert(member.node);
    if (const Report* const report = cluster.agents.last_report(member.node)) {
      for (const net::Cidr& subnet : report->subnets) subnets.insert({subnet.first(), subnet.prefix});
    }
    members_[node->name] = member;
  }
  for (const auto& [name, member] : members_) names_.push_back(name);
  subnets_.assign_range(subnets);
  std::ranges::stable_sort(subnets_, std::greater(), &net::Cidr::prefix);

  for (const Group& group : groups) {
    for (const std::string& holder : group.holders) {
      const GroupReport* const report = cluster.agents.report(holder, group.id);
      if (report != nullptr) down_.insert_range(report->unreachable);
    }
  }
}

PeerState Roster::state(const std::string& node, bool services) const {
  const auto found = members_.find(node);
  if (found == members_.end()) return PeerState::Released;
  if (!services && !found->second.proxy_serves) return PeerState::Joining;
  return found->second.leaving ? PeerState::Leaving : PeerState::Serving;
}

bool Roster::is_down(const std::string& node) const {
  return down_.contains(node);
}

bool Roster::may_take(const Group& group, const std::string& node) const {
  return state(node, group.services) == PeerState::Serving && !is_down(node) &&
         can_hold(group, bgp_, node, cluster_.agents).answer != Ability::Answer::No;
}

bool Roster::is_fit(const Group& group, const std::string& node) const {
  if (state(node, group.services) != PeerState::Serving || is_down(node)) return false;
  const GroupReport* const report = cluster_.agents.report(node, group.id);
  return can_hold(group, bgp_, node, cluster_.agents).answer == Ability::Answer::Yes &&
         (report == nullptr || report->fit || group.peer(node) == nullptr ||
          group.peer(node)->state == PeerState::Released);
}

std::optional<net::Cidr> Roster::subnet_of(const Ip& address) const {
  const auto found =
      std::ranges::find_if(subnets_, [&](const net::Cidr& one) { return one.contains(address); });
  return found == subnets_.end() ? std::nullopt : std::optional(*found);
}

}  // namespace lbo::addresses
