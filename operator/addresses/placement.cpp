#include "operator/addresses/placement.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "operator/addresses/ability.hpp"

namespace lbo::addresses {
namespace {

/// In how many groups each node is a candidate.
using Seats = std::map<std::string, std::size_t>;

bool is_candidate(const Group& group, const std::string& node) {
  const Peer* const peer = group.peer(node);
  return peer != nullptr && peer->state != PeerState::Released;
}

/// Only a candidate's own report, or its holder's, shows that it is unable or dead. If it were dropped for
/// that, it would look fit again and be taken back.
bool stays_to_be_watched(const Group& group, const std::string& node, const Roster& roster) {
  const GroupReport* const report = roster.cluster().agents.report(node, group.id);
  return is_candidate(group, node) && ((report != nullptr && report->problem != Problem::None) ||
                                       (roster.is_down(node) && roster.cluster().is_ready(node)));
}

/// This many may stay to be watched before they take the seats of the group's other candidates.
constexpr std::size_t kMostWatched = 16;

/// The least is the best candidate.
int rank_of(const Group& group, const std::string& node, const Roster& roster) {
  if (node == group.move_to || (!group.active_active && std::ranges::contains(group.holders, node))) return 0;
  const Ability::Answer answer = can_hold(group, roster.bgp(), node, roster.cluster().agents).answer;
  if (answer == Ability::Answer::No || roster.is_down(node)) return 5;
  const PeerState state = roster.state(node, group.services);
  if (state == PeerState::Joining) return 4;
  if (answer == Ability::Answer::Unknown) return 3;
  return state == PeerState::Serving ? 1 : 2;
}

NodeList candidates_of(const Group& group, const NodeList& eligible, const Roster& roster, Seats& seats) {
  const std::size_t most = group.active_active ? kActiveActiveCandidates : kCandidates;
  if (eligible.size() <= most) return eligible;
  NodeList chosen;
  std::vector<std::tuple<int, bool, std::size_t, std::string>> ranked;
  for (const std::string& node : eligible) {
    if (stays_to_be_watched(group, node, roster)) {
      chosen.push_back(node);
    } else {
      ranked.emplace_back(rank_of(group, node, roster), !is_candidate(group, node), seats[node], node);
    }
  }
  std::ranges::sort(ranked);
  // The limit ends the search for able members, which a mistyped interface would keep going for ever.
  const std::size_t limit = most + std::min(chosen.size(), kMostWatched);
  for (const auto& [rank, is_new, taken, node] : ranked) {
    if (chosen.size() >= limit && rank > 0) break;
    chosen.push_back(node);
    if (is_new) ++seats[node];
  }
  return chosen;
}

bool has_drained(const Peer& peer, const Group& group, const Cluster& cluster) {
  if (!cluster.is_ready(peer.node) || !cluster.agents.is_present(peer.node)) return true;
  const GroupReport* const report = cluster.agents.last_report(peer.node)->find(group.id);
  return report != nullptr && report->drained_in == peer.released_in && !report->holds;
}

void locate(Peer& peer, const Group& group, const Cluster& cluster) {
  const bool v6 = group.addresses.front().is_v6();
  const Report* const whole = cluster.agents.last_report(peer.node);
  const GroupReport* const report = whole != nullptr ? whole->find(group.id) : nullptr;
  if (report != nullptr) peer.mac = report->mac;
  if (report != nullptr && report->address && report->address->is_v6() == v6) {
    peer.address = report->address;
  } else if (const auto node = cluster.nodes.find(peer.node); node && !peer.mac) {
    const std::vector<Ip> own = own_addresses(*node);
    const auto found = std::ranges::find(own, v6, &Ip::is_v6);
    peer.address = found == own.end() ? std::nullopt : std::optional(*found);
  }
}

/// A group that was split off another is answered for by that one's holder, until its own election is over.
bool is_being_handed_over(const Group& group, const Cluster& cluster) {
  return group.since.empty() && std::ranges::all_of(group.holders, [&](const std::string& node) {
           const GroupReport* const report = cluster.agents.report(node, group.id);
           return group.peer(node) != nullptr && cluster.is_ready(node) &&
                  cluster.agents.report(node) != nullptr &&
                  (report == nullptr || report->problem == Problem::None);
         });
}

}  // namespace

void observe_holders(Group& group, bool bgp, const Cluster& cluster, kube::Time now) {
  NodeList holders = holders_of(group, bgp, cluster);
  if (holders.empty() && is_being_handed_over(group, cluster)) return;
  for (const std::string& node : holders) {
    const bool is_new = !std::ranges::contains(group.holders, node);
    if (!is_new && !group.since.empty()) continue;
    const MoveReason reason = cluster.agents.report(node, group.id)->reason;
    const bool split_off =
        is_new && group.since.empty() && !group.holders.empty() && reason == MoveReason::Start;
    group.reason = name_of(split_off ? MoveReason::Rebalance : reason);
    group.since = kube::format_time(now);
  }
  group.holders = std::move(holders);
}

void finish_move(Group& group, const Roster& roster) {
  if (group.move_to.empty()) return;
  const std::string& target = group.move_to;
  const GroupReport* const report = roster.cluster().agents.report(target, group.id);
  const bool held = !group.holders.empty() && !group.since.empty();
  const bool cannot =
      can_hold(group, roster.bgp(), target, roster.cluster().agents).answer != Ability::Answer::Yes ||
      (report != nullptr && !report->serves);
  const bool refused = !held && report != nullptr && !report->faults.empty();
  if (!roster.may_take(group, target) || refused || (held && (group.holders == NodeList{target} || cannot))) {
    group.move_to.clear();
  }
}

void choose_peers(Grouping& grouping, const Roster& roster, std::int64_t generation) {
  Seats seats;
  for (const Group& group : grouping.groups()) {
    for (const Peer& peer : group.peers) seats[peer.node] += peer.state == PeerState::Released ? 0 : 1;
  }
  for (DraftGroup& group : grouping.groups()) {
    const NodeList candidates = candidates_of(group, grouping.eligible(group.traits), roster, seats);
    for (const std::string& node : candidates) {
      if (group.peer(node) == nullptr) group.peers.push_back({node});
    }
    for (Peer& peer : group.peers) {
      const bool stays = std::ranges::contains(candidates, peer.node);
      peer.state = stays ? roster.state(peer.node, group.services) : PeerState::Released;
      if (stays || peer.released_in == 0) peer.released_in = stays ? 0 : generation;
      locate(peer, group, roster.cluster());
    }
    std::erase_if(group.peers, [&](const Peer& peer) {
      return peer.state == PeerState::Released && has_drained(peer, group, roster.cluster());
    });
    std::erase_if(group.holders, [&](const std::string& node) { return group.peer(node) == nullptr; });
    std::ranges::sort(group.peers, {}, &Peer::node);
  }
}

}  // namespace lbo::addresses
