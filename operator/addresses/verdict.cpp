#include "operator/addresses/verdict.hpp"

#include <algorithm>
#include <format>

#include "operator/addresses/ability.hpp"
#include "operator/api/text.hpp"

namespace lbo::addresses {
namespace {

constexpr std::string_view kSplitBrainRemedy =
    "allow IP protocol 112 between the members, and keep them on one layer-2 segment";

Fault agent_fault(const std::string& node, const std::string& subject, Problem problem,
                  std::string_view detail) {
  const bool not_ours =
      problem == Problem::NotAllowed || problem == Problem::OwnAddress || problem == Problem::InUse;
  return {
      {false, std::string(reason_for(problem)), std::format("{} cannot hold {}: {}", node, subject, detail)},
      not_ours};
}

Fault conflict_fault(const Group& group, const std::string& subject, const Peer& peer, const Mac& answering) {
  const auto member = std::ranges::find(group.peers, std::optional(answering), &Peer::mac);
  if (member != group.peers.end()) {
    return {{false, "SplitBrain",
             std::format("{} answers for {}, but {} gets no VRRP adverts from it; {}", member->node, subject,
                         peer.node, kSplitBrainRemedy)}};
  }
  return {
      {false, "AddressInUse",
       std::format("another host ({}) answers for {}; take the address off that host, or choose a free one",
                   answering.to_string(), subject)},
      group.holders.empty()};
}

bool proxy_serves_on(const std::string& node, const Group& group, const Roster& roster) {
  const GroupReport* const report = roster.cluster().agents.report(node, group.id);
  return roster.state(node, false) != PeerState::Joining && (report == nullptr || report->serves);
}

/// A group is held even if no proxy serves, and by a node that has lost its BGP sessions.
std::optional<Fault> holder_fault(const Group& group, const std::string& subject, const Roster& roster) {
  const Agents& agents = roster.cluster().agents;
  const std::string holders = api::sample_of(group.holders, " and ");
  if (roster.bgp() && std::ranges::none_of(group.holders, [&](const std::string& node) {
        return std::ranges::any_of(agents.report(node)->sessions, &Session::established);
      })) {
    return agent_fault(holders, subject, Problem::NoSession,
                       "no BGP session is up; see the BGPNeighbors' status");
  }
  if (group.services) return std::nullopt;
  const auto serves = [&](const std::string& node) { return proxy_serves_on(node, group, roster); };
  const bool peer_serves = std::ranges::any_of(group.peers, [&](const Peer& peer) {
    return peer.state != PeerState::Released && !roster.is_down(peer.node) &&
           agents.report(peer.node, group.id) != nullptr && serves(peer.node);
  });
  if (std::ranges::any_of(group.holders, serves) || (group.active_active && peer_serves)) return std::nullopt;
  const bool starting = std::ranges::all_of(group.holders, [&](const std::string& node) {
    return roster.state(node, false) == PeerState::Joining;
  });
  return Fault{{false, "ProxyNotServing",
                std::format("{} holds {}, but the proxy there {}; look at the proxy's pods", holders, subject,
                            starting ? "is not ready" : "fails the agent's check"),
                starting || peer_serves}};
}

Fault unheld_fault(const Group& group, const std::string& subject, const Roster& roster) {
  const Agents& agents = roster.cluster().agents;
  std::vector<std::string> silent;
  std::optional<Fault> failed;
  for (const Peer& peer : group.peers) {
    if (peer.state == PeerState::Released) continue;
    const GroupReport* const report = agents.report(peer.node, group.id);
    if (report != nullptr && report->problem != Problem::None) {
      return agent_fault(peer.node, subject, report->problem, report->detail);
    }
    if (const Ability ability = agents.ability(peer.node); ability.answer == Ability::Answer::No && !failed) {
      failed = Fault{{false, "NoHolder",
                      std::format("no node holds {}; {} cannot, since {}", subject, peer.node, ability.why)}};
    }
    if (report == nullptr) silent.push_back(peer.node);
  }
  if (failed) return *failed;
  std::string why = "its members are probing for it, or the holder's node is not Ready";
  if (group.peers.empty()) {
    why = "the load balancer has no nodes; give it some with spec.nodes.names or spec.nodes.selector";
  } else if (!silent.empty()) {
    why = std::format("no agent has reported from {}; if this lasts, look at the agent's pods",
                      api::sample_of(silent));
  }
  // Every address starts so. One that loses its holder has an Event of its own.
  return {{false, "NoHolder", std::format("no node holds {}: {}", subject, why), !group.peers.empty()}};
}

}  // namespace

std::string_view reason_for(Problem problem) {
  switch (problem) {
    case Problem::NotAllowed:
      return "AddressNotAllowed";
    case Problem::OwnAddress:
    case Problem::InUse:
      return "AddressInUse";
    case Problem::NoInterface:
    case Problem::LinkDown:
    case Problem::OtherSegment:
      return "NoInterface";
    case Problem::NoStrictArp:
      return "NoStrictARP";
    case Problem::NoSession:
      return "NoSession";
    case Problem::KernelRefused:
    case Problem::None:
      break;
  }
  return "AgentFailed";
}

std::optional<Fault> group_fault(const Group& group, const std::string& subject, const Roster& roster) {
  if (group.holders.size() > 1 && !has_several_holders(group, roster.bgp())) {
    return Fault{
        {false, "SplitBrain",
         std::format("{} both hold {}; {}", api::sample_of(group.holders, " and "), subject,
                     roster.bgp() ? "allow IP protocol 112 between the members" : kSplitBrainRemedy)}};
  }
  for (const Peer& peer : group.peers) {
    const GroupReport* const report = roster.cluster().agents.report(peer.node, group.id);
    if (peer.state != PeerState::Released && report != nullptr && report->answered_by) {
      return conflict_fault(group, subject, peer, *report->answered_by);
    }
  }
  if (group.holders.empty()) return unheld_fault(group, subject, roster);
  return holder_fault(group, subject, roster);
}

std::map<Ip, Fault> address_faults(const Group& group, const Agents& agents) {
  std::map<Ip, Fault> faults;
  for (const Peer& peer : group.peers) {
    const bool counts = group.holders.empty() ? peer.state != PeerState::Released
                                              : std::ranges::contains(group.holders, peer.node);
    const GroupReport* const report = counts ? agents.report(peer.node, group.id) : nullptr;
    if (report == nullptr) continue;
    for (const AddressFault& fault : report->faults) {
      if (!std::ranges::contains(group.addresses, fault.address)) continue;
      faults.try_emplace(fault.address,
                         agent_fault(peer.node, fault.address.to_string(), fault.problem, fault.detail));
    }
  }
  return faults;
}

std::size_t count_backups(const Group& group, const Roster& roster) {
  const Agents& agents = roster.cluster().agents;
  return std::ranges::count_if(group.peers, [&](const Peer& peer) {
    const GroupReport* const report = agents.report(peer.node, group.id);
    return (group.holders.empty() || peer.node != group.holders.front()) && !roster.is_down(peer.node) &&
           (peer.state == PeerState::Serving || peer.state == PeerState::Leaving) &&
           can_hold(group, roster.bgp(), peer.node, agents).answer == Ability::Answer::Yes &&
           (report == nullptr || report->serves);
  });
}

}  // namespace lbo::addresses
