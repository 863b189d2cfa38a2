#include "operator/agent/core/group.hpp"

#include <algorithm>
#include <format>
#include <numeric>

namespace lbo::agent {
namespace {

using addresses::PeerState;
using addresses::Problem;

/// For clients that missed the first announcements, where no proxy's drain sets a longer time.
constexpr std::chrono::seconds kShortestLinger{2};
/// How long another agent's report may take to come back in the orders.
constexpr std::chrono::seconds kHandoverDelay{1};
/// How long routes carry the graceful-shutdown community before they are withdrawn.
constexpr std::chrono::seconds kGracefulShutdownTime{1};
/// How long a peer's agent may take to start, before its silence is blamed on the network.
constexpr std::chrono::seconds kStartDelay{15};

bool is_candidate(const addresses::Peer& peer) {
  return peer.state != PeerState::Released;
}

}  // namespace

void Group::configure(GroupConfig config) {
  if (config_.addresses && *config_.addresses == *config.addresses) {
    config.addresses = config_.addresses;
  } else if (connections_ == Connections::None) {
    // An address may have come from a group that this node holds.
    connections_ = Connections::Unknown;
  }
  if (config_.own != nullptr && config_.own->released_in != config.own->released_in) released_at_.reset();
  // The views point into the old orders.
  peers_.clear();
  config_ = std::move(config);
}

void Group::update(const NodeFacts& facts, const PeerMonitor& monitor, Instant now, Effects& effects) {
  if (!first_update_) first_update_ = now;
  peers_ = view_peers(config_, monitor);
  const bool released = facts.released || !is_candidate(*config_.own);
  released_at_ = released ? std::optional(released_at_.value_or(now)) : std::nullopt;
  if (const auto check = config_.check(); !check) {
    serves_ = true;
  } else if (const auto verdict = facts.checks.find(*check); verdict != facts.checks.end()) {
    serves_ = verdict->second;
  }

  const GroupRules* const installed = facts.installed ? facts.installed->find(config_.key) : nullptr;
  const bool takes_part = installed != nullptr && installed->attachment == config_.placement.attachment &&
                          !config_.placement.refusal && is_in_election(facts, now);
  fitness_ = takes_part ? own_fitness(facts) : Fitness::Down;
  elect(takes_part, facts, now, effects);
  take_role(now);
  note_rival(now);

  rules_.reset();
  if (!config_.placement.attachment) return;
  rules_ = group_rules(config_, peers_, {fitness_, serves_.value_or(false), announces_, holder_});
  rules_->resets = !facts.exiting;
}

Duration Group::linger() const {
  return std::max<Duration>(config_.group->services ? Duration() : config_.orders->drain_for,
                            kShortestLinger);
}

/// A released node goes on while no other could take over, but never takes anything new.
bool Group::is_in_election(const NodeFacts& facts, Instant now) const {
  if (facts.exiting) return false;
  if (!released_at_) return true;
  if (!carries_ || now - *released_at_ >= kLongestDrain) return false;
  const bool awaits_successor =
      !has_successor() && std::ranges::any_of(config_.group->peers, [&](const auto& peer) {
        return &peer != config_.own && is_candidate(peer);
      });
  return awaits_successor || now - *released_at_ < linger();
}

bool Group::has_successor() const {
  return std::ranges::any_of(
      peers_, [](const PeerView& view) { return is_candidate(*view.peer) && view.status.heard; });
}

Fitness Group::own_fitness(const NodeFacts& facts) const {
  if (!serves_.value_or(false) || (config_.orders->bgp && !facts.has_session)) return Fitness::Down;
  if (config_.own->state == PeerState::Joining) return Fitness::Joining;
  return config_.own->state == PeerState::Serving && !facts.stopping ? Fitness::Serving : Fitness::Leaving;
}

Candidacy Group::candidacy(const NodeFacts& facts) const {
  const addresses::Group& group = *config_.group;
  const std::vector<Ip>& chain = facts.installed->find(config_.key)->chain;
  const bool keeps_connections = std::ranges::none_of(peers_, [&](const PeerView& peer) {
    const auto hop = next_hop(config_, peer);
    const bool alive = config_.tunnelled() ? peer.status.in_tunnel : peer.status.on_segment;
    return peer.channel.peer == holder_ && hop && alive && !std::ranges::contains(chain, *hop);
  });
  // Each group starts the round of peers at another place, so a dead holder's groups go several ways.
  const Bytes first = group.addresses.front().bytes();
  const std::size_t place = std::accumulate(first.begin(), first.end(), config_.own - group.peers.data());
  return {.fitness = fitness_,
          .rank = static_cast<unsigned>(place % group.peers.size()),
          .interval = std::chrono::ceil<Centiseconds>(config_.orders->heartbeat),
          .invited = group.move_to == config_.own->node,
          .yields = !group.move_to.empty() && group.move_to != config_.own->node,
          .may_preempt = keeps_connections,
          .alone = std::ranges::count_if(group.peers, is_candidate) == 1 &&
                   (group.services || group.peers.size() == 1)};
}

void Group::elect(bool takes_part, const NodeFacts& facts, Instant now, Effects& effects) {
  const bool elects = takes_part && config_.has_election();
  if (router_ && (!elects || router_attachment_ != config_.placement.attachment)) {
    perform(router_->resign(), effects);
    router_.reset();
  }
  if (!elects) return;
  if (!router_) {
    router_attachment_ = config_.placement.attachment;
    router_.emplace(router_attachment_->self, candidacy(facts), now);
  }
  perform(router_->on_candidacy(candidacy(facts), now), effects);
}

void Group::take_role(Instant now) {
  const bool bgp = config_.orders->bgp;
  const bool elected = router_ && router_->holds();
  const bool has_share = config_.group->active_active && fitness_ != Fitness::Down &&
                         fitness_ == best_fitness(config_, peers_, fitness_);
  const bool announces = bgp ? has_share || (elected && fitness_ != Fitness::Down) : elected;
  if (announces && !announces_) {
    const bool deaf = std::ranges::any_of(
        peers_, [&](const PeerView& peer) { return peer.channel.peer == holder_ && peer.status.deaf; });
    reason_ = deaf ? MoveReason::HolderDeaf : router_ ? router_->reason() : MoveReason::Start;
    // A member with no session wins the first election too, and announces nothing.
    if (bgp && config_.group->holders.empty()) reason_ = MoveReason::Start;
  }
  if (bgp && announces_ && !announces) withdraw_at_ = now + kGracefulShutdownTime;
  if (announces || !bgp || !serves_.value_or(false) || now >= withdraw_at_) withdraw_at_.reset();
  if (std::exchange(announces_, announces) != announces) probed_ = acknowledged_ = false;

  const bool carries = announces || has_share;
  if (std::exchange(carries_, carries) && !carries) {
    gave_up_at_ = now;
    connections_ = Connections::Some;
  }
}

/// Two holders that both reach the API server would otherwise look like one that has replaced a dead one.
void Group::note_rival(Instant now) {
  const std::vector<std::string>& holders = config_.group->holders;
  const std::string& node = config_.own->node;
  acknowledged_ =
      holds() && config_.has_election() && (acknowledged_ || std::ranges::contains(holders, node));
  const auto other = std::ranges::find_if(holders, [&](const std::string& holder) { return holder != node; });
  const std::string rival = acknowledged_ && other != holders.end() ? *other : "";
  if (std::exchange(rival_, rival) != rival) rival_since_ = now;
}

const PeerView* Group::peer_on(const Channel& channel) const {
  const auto found = std::ranges::find(peers_, channel, &PeerView::channel);
  return found == peers_.end() ? nullptr : &*found;
}

bool Group::on_advert(const Channel& channel, const Advert& advert, Instant now, Effects& effects) {
  const PeerView* const peer = peer_on(channel);
  // A holder that receives nothing serves nobody, and is replaced as a silent one is.
  if (peer == nullptr || peer->status.deaf ||
      advert.vrid != addresses::vrid_of(config_.group->addresses.front())) {
    return false;
  }
  const bool new_holder = std::exchange(holder_, channel.peer) != channel.peer;
  if (!router_) return new_holder;
  return perform(router_->on_advert(channel.peer, advert.priority, advert.interval, now), effects) ||
         new_holder;
}

bool Group::on_claim(const Mac& mac, Instant now, Effects& effects) {
  const auto peer =
      std::ranges::find(peers_, std::optional(mac), [](const PeerView& view) { return view.status.mac; });
  if (!router_ || peer == peers_.end() || peer->status.deaf || (router_->active() && peer->status.heard))
    return false;
  holder_ = peer->channel.peer;
  return perform(router_->on_claim(mac, peer->channel.peer, now), effects);
}

bool Group::on_deadline(Instant now, Effects& effects) {
  const bool changed = router_ && now >= router_->deadline() && perform(router_->on_deadline(now), effects);
  return changed || (withdraw_at_ && now >= *withdraw_at_);
}

void Group::on_traffic(Instant now) {
  if (router_) router_->on_traffic(now);
}

void Group::on_connections(bool any, Instant now) {
  const Instant since = std::max({gave_up_at_, *first_update_, released_at_.value_or(Instant())});
  if (any && now - since < kLongestDrain) {
    connections_ = Connections::Some;
    return;
  }
  empty_at_ = now;
  if (now - gave_up_at_ >= kShortestLinger) connections_ = Connections::None;
}

bool Group::perform(const Actions& actions, Effects& effects) {
  for (const PeerView& peer : peers_) {
    if (actions.advertise) advertise(peer, *actions.advertise, effects);
    if (actions.concede_to == peer.channel.peer) advertise(peer, 0, effects);
    if (actions.probe && peer.status.mac && !config_.orders->bgp) {
      effects.frames.push_back(unicast_probe(router_attachment_->interface, router_attachment_->mac,
                                             *peer.status.mac, config_.addresses->front()));
    }
  }
  announce_ |= actions.announce;
  const std::pair state(router_->holds(), router_->conflicting_mac());
  return std::exchange(router_state_, state) != state || actions.announce;
}

void Group::advertise(const PeerView& peer, std::uint8_t priority, Effects& effects) const {
  const Ip& first = config_.group->addresses.front();
  const Advert advert{addresses::vrid_of(first),
                      priority,
                      std::chrono::ceil<Centiseconds>(config_.orders->heartbeat),
                      {first}};
  effects.packets.push_back({peer.channel, advert});
  // A peer that has had no agent may be keepalived, which takes only the other checksum.
  if (!first.is_v6() && !peer.status.mac)
    effects.packets.push_back({peer.channel, advert, Checksum::PseudoHeader});
}

Instant Group::deadline() const {
  return std::min(router_ ? router_->deadline() : Instant::max(), withdraw_at_.value_or(Instant::max()));
}

bool Group::wants_count() const {
  return !carries_ && (connections_ != Connections::None || (released_at_ && !drained()));
}

bool Group::in_handover(Instant now) const {
  return !carries_ && config_.has_election() && now < gave_up_at_ + kHandoverDelay &&
         std::ranges::contains(config_.group->holders, config_.own->node);
}

bool Group::drained() const {
  return released_at_ && !carries_ && !withdrawing() && connections_ == Connections::None &&
         empty_at_ >= *released_at_ + linger();
}

addresses::GroupReport Group::report(const NodeFacts& facts, Instant now) const {
  addresses::GroupReport report{.group = config_.group->id,
                                .holds = holds(),
                                .reason = holds() ? reason_ : MoveReason::Start,
                                .serves = serves_.value_or(false),
                                .fit = fitness_ == Fitness::Serving,
                                .draining = !carries_ && connections_ == Connections::Some,
                                .drained_in = drained() ? config_.own->released_in : 0,
                                .answered_by = router_ ? router_->conflicting_mac() : std::nullopt,
                                .rival = now >= rival_since_ + kHandoverDelay ? rival_ : "",
                                .faults = config_.placement.faults,
                                .warnings = group_warnings(config_, peers_, facts.kernel)};
  if (const auto& attachment = config_.placement.attachment) {
    report.address = attachment->self;
    report.mac = attachment->mac;
  }
  for (const PeerView& peer : peers_) {
    const bool answers = config_.tunnelled() ? peer.status.in_tunnel : peer.status.on_segment;
    if (!answers && !peer.status.heard && peer.status.mac) report.unreachable.push_back(peer.peer->node);
    if (answers && config_.tunnelled() && peer.status.mac && !peer.status.ever_heard &&
        now >= *first_update_ + kStartDelay) {
      report.warnings.push_back(
          {"NoHeartbeat", std::format("it gets no heartbeat from {}; allow IP protocol 112 between "
                                      "the members",
                                      peer.peer->node)});
    }
  }
  std::optional<Refusal> refusal = config_.placement.refusal;
  if (!refusal && !facts.kernel.error.empty()) refusal = {Problem::KernelRefused, facts.kernel.error};
  if (!refusal && config_.orders->bgp && !facts.has_session) {
    refusal = {Problem::NoSession,
               "it has no BGP session; see the status of the BGPNeighbors, or create one"};
  }
  if (refusal) {
    report.problem = refusal->problem;
    report.detail = std::move(refusal->detail);
  }
  return report;
}

}  // namespace lbo::agent
