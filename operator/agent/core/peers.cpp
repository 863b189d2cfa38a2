#include "operator/agent/core/peers.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace lbo::agent {
namespace {

/// The rest is counted in beats: heartbeats, but none shorter than this.
constexpr std::chrono::milliseconds kShortestBeat{100};
constexpr int kBeatsPerHello = 3;
constexpr int kBeatsUntilUnheard = 10;
constexpr int kBeatsUntilDeaf = 20;
/// A host is dead after so many probes, a beat apart. TCP's third retransmission then gets its reset.
constexpr int kMissesUntilDead = 4;

}  // namespace

std::optional<Fitness> PeerStatus::fitness_for(std::uint32_t key) const {
  const auto found = std::ranges::find(groups, key, &Hello::Group::key);
  return found == groups.end() ? std::nullopt : std::optional(found->fitness);
}

Duration PeerMonitor::Link::beat() const {
  return std::max<Duration>(watch.heartbeat, kShortestBeat);
}

Duration PeerMonitor::Link::hello_period() const {
  return watch.groups.empty() ? kBeatsPerHello * beat() : watch.heartbeat;
}

Instant PeerMonitor::Link::groups_expire_at() const {
  // The rest of the third heartbeat is for the kernel to take the change.
  return hello_at.value_or(Instant()) + watch.heartbeat * 14 / 5;
}

bool PeerMonitor::Link::refresh(Instant now) {
  const bool heard = heard_at && now - *heard_at < kBeatsUntilUnheard * beat();
  if (!heard) deaf_since.reset();
  PeerStatus next{.mac = hello_at ? hello.mac : watch.mac,
                  .heard = heard,
                  .ever_heard = heard_at.has_value(),
                  .deaf = deaf_since && *hello_at - *deaf_since >= kBeatsUntilDeaf * beat(),
                  .on_segment = segment.misses <= kMissesUntilDead,
                  .in_tunnel = tunnel.misses <= kMissesUntilDead};
  blocked_since = heard && !next.in_tunnel ? std::optional(blocked_since.value_or(now)) : std::nullopt;
  next.tunnel_blocked = blocked_since && now - *blocked_since >= kBeatsUntilDeaf * beat();
  if (!watch.groups.empty() && hello_at && now < groups_expire_at() && !next.deaf) next.groups = hello.groups;
  return std::exchange(status, next) != next;
}

bool PeerMonitor::Link::advance(HostProbe& probe, Instant now) const {
  if (now < probe.due) return false;
  probe.misses = std::min(probe.misses + 1, kMissesUntilDead + 1);
  probe.due = next_tick(now + beat() / 2, probe.misses > kMissesUntilDead ? kBeatsPerHello * beat() : beat());
  return true;
}

void PeerMonitor::set(std::map<Channel, Watch> watches, Instant now, Effects& effects) {
  const auto channels = std::views::keys(watches);
  if (!std::ranges::equal(channels, std::views::keys(links_)))
    effects.channels.emplace(std::from_range, channels);
  std::erase_if(links_, [&](const auto& entry) { return !watches.contains(entry.first); });
  for (auto& [channel, watch] : watches) {
    Link& link = links_[channel];
    if (link.watch.groups != watch.groups) link.send_at = now;
    link.watch = std::move(watch);
    link.refresh(now);
  }
}

bool PeerMonitor::on_message(const Channel& channel, const PeerMessage& message, Instant now) {
  const auto found = links_.find(channel);
  if (found == links_.end()) return false;
  Link& link = found->second;
  // A peer that has just started should not have to wait for this node's next hello.
  if (!link.status.heard) link.send_at = now;
  link.heard_at = now;
  link.segment = {.due = now + link.hello_period() + link.beat() / 2};
  if (const auto* const hello = std::get_if<Hello>(&message)) {
    link.hello = *hello;
    link.hello_at = now;
    link.deaf_since = hello->hears ? std::nullopt : std::optional(link.deaf_since.value_or(now));
  }
  if (!link.status.in_tunnel && !link.status.heard) link.tunnel.due = now;
  return link.refresh(now);
}

bool PeerMonitor::on_reply(int interface, const NeighborMessage& reply, Instant now) {
  bool changed = false;
  for (auto& [channel, link] : links_) {
    const HostProbe answered{.due = next_tick(now + link.beat(), kBeatsPerHello * link.beat())};
    if (interface == kTunnelInterface && link.watch.tunnel && link.watch.tunnel->peer == reply.mac) {
      link.tunnel = answered;
    } else if (interface == channel.interface && reply.address == channel.peer) {
      link.segment = answered;
    } else {
      continue;
    }
    changed |= link.refresh(now);
  }
  return changed;
}

bool PeerMonitor::on_deadline(Instant now, Effects& effects) {
  bool changed = false;
  for (auto& [channel, link] : links_) {
    if (link.probes_segment() && link.advance(link.segment, now)) {
      Frame probe = unicast_probe(channel.interface, link.watch.own_mac, *link.status.mac, channel.peer);
      // The kernel would try to route a reply to the probe's made-up IPv6 address.
      if (channel.self.is_v6()) probe.message.asker = channel.self;
      effects.frames.push_back(probe);
    }
    if (const auto& ends = link.watch.tunnel; ends && link.advance(link.tunnel, now)) {
      effects.frames.push_back(unicast_probe(kTunnelInterface, ends->own, ends->peer, tunnel_address()));
    }
    changed |= link.refresh(now);
  }
  for (auto& [channel, link] : links_) {
    if (now >= link.send_at) send_hello(channel, link, now, effects);
  }
  return changed;
}

void PeerMonitor::send_hello(const Channel& channel, Link& link, Instant now, Effects& effects) const {
  link.send_at = next_tick(now, link.hello_period());
  // keepalived would log each one.
  if (!link.status.mac) return;
  Hello hello{.mac = link.watch.own_mac};
  for (const auto& [other_channel, other] : links_) {
    if (other_channel.self != channel.self) continue;
    hello.hears |= other.status.heard;
    // A Layer 2 and a routed channel between the same two addresses receive each other's packets.
    if (other_channel.peer == channel.peer)
      std::ranges::copy(other.watch.groups, std::back_inserter(hello.groups));
  }
  effects.packets.push_back({channel, std::move(hello)});
}

Instant PeerMonitor::deadline() const {
  Instant next = Instant::max();
  for (const Link& link : std::views::values(links_)) {
    next = std::min(next, link.send_at);
    if (link.probes_segment()) next = std::min(next, link.segment.due);
    if (link.watch.tunnel) next = std::min(next, link.tunnel.due);
    if (!link.status.groups.empty()) next = std::min(next, link.groups_expire_at());
  }
  return next;
}

PeerStatus PeerMonitor::status(const Channel& channel) const {
  const auto found = links_.find(channel);
  return found == links_.end() ? PeerStatus() : found->second.status;
}

}  // namespace lbo::agent
