#include "operator/agent/core/responder.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace lbo::agent {
namespace {

using namespace std::chrono_literals;
using MessageKind = NeighborMessage::Kind;

constexpr int kProbes = 3;
/// The time between announcements starts at the first, and grows to the second or to the third for each
/// address.
constexpr Duration kFirstAnnounceGap = 100ms;
constexpr Duration kLastAnnounceGap = 10s;
constexpr Duration kAnnounceGapPerAddress = 100ms;
/// With more addresses than this, the gaps grow tenfold and not twofold.
constexpr std::size_t kFewAddresses = 64;
/// A host that defends the address as this node does must not make a storm of it.
constexpr Duration kDefenceGap = 1s;
constexpr Duration kDisputeLasts = 2s;
constexpr Duration kDisputeForgotten = 2500ms;
constexpr Duration kLongestHandover = 10s;
/// So many addresses are announced at once, and heartbeats go out in the pauses.
constexpr int kAddressesAtOnce = 64;
constexpr Duration kPause = 1ms;

}  // namespace

void Responder::set(std::vector<Group> groups, Instant now) {
  if (std::ranges::equal(groups, std::views::values(groups_))) return;
  const auto before = std::exchange(groups_, {});
  std::map<Ip, Entry> entries;
  for (Group& given : groups) {
    const Group& group = groups_[given.key] = std::move(given);
    // A node that joins a group finds addresses that its holder has had the time to probe.
    const Instant listed_at = group.has_holder && !before.contains(group.key) ? now - group.probe_time : now;
    for (const Ip& address : *group.addresses) {
      auto known = entries_.extract(address);
      const auto entry =
          known ? entries.insert(std::move(known)).position
                : entries.try_emplace(address, Entry{.group = group.key, .listed_at = listed_at}).first;
      update(address, entry->second, group, now);
    }
  }
  for (auto& [address, gone] : entries_) {
    schedule(address, gone, Instant::max());
    disputes_.erase(address);
  }
  entries_ = std::move(entries);
}

void Responder::update(const Ip& address, Entry& entry, const Group& group, Instant now) {
  const bool moved = std::exchange(entry.group, group.key) != group.key;
  if (moved) entry.listed_at = now;
  if (!group.holds) {
    if (entry.state == State::HandingOver || entry.state == State::Standby) return;
    const bool hands_over =
        moved && entry.state == State::Held && now - entry.member_claimed_at > kDisputeLasts;
    entry.state = hands_over ? State::HandingOver : State::Standby;
    schedule(address, entry, hands_over ? now + kLongestHandover : Instant::max());
    disputes_.erase(address);
    return;
  }
  if (entry.state != State::Standby && entry.state != State::HandingOver) return;
  const bool probed = entry.free || (group.probed_by_peer && now - entry.listed_at >= group.probe_time);
  if (probed && !std::ranges::contains(group.conflicts, address)) return hold(address, entry, now);
  entry.state = State::Probing;
  entry.probes_left = kProbes;
  schedule(address, entry, now);
}

void Responder::hold(const Ip& address, Entry& entry, Instant now) {
  entry.state = State::Held;
  entry.free = true;
  entry.gap = kFirstAnnounceGap;
  schedule(address, entry, now);
}

void Responder::schedule(const Ip& address, Entry& entry, Instant at) {
  due_.erase({std::exchange(entry.due, at), address});
  if (at != Instant::max()) due_.emplace(at, address);
}

void Responder::announce(std::uint32_t key, Instant now) {
  const auto group = groups_.find(key);
  if (group == groups_.end()) return;
  for (const Ip& address : *group->second.addresses) announce_again(address, entries_.at(address), now);
}

void Responder::announce_again(const Ip& address, Entry& entry, Instant now) {
  if (entry.state != State::Held) return;
  entry.gap = kFirstAnnounceGap;
  const Instant at = std::max(now, entry.announced_at + kFirstAnnounceGap);
  if (at < entry.due) schedule(address, entry, at);
}

bool Responder::on_message(int interface, const NeighborMessage& message, Sender sender, Instant now,
                           Effects& effects) {
  const auto found = entries_.find(message.address);
  if (found == entries_.end()) return false;
  auto& [address, entry] = *found;
  const Attachment& attachment = groups_.at(entry.group).attachment;
  if (interface != attachment.interface || message.mac == attachment.mac) return false;

  if (message.kind == MessageKind::Request) {
    // The next holder's probes must find the address free.
    if (entry.state == State::Held || (entry.state == State::HandingOver && sender == Sender::Other)) {
      effects.frames.push_back(
          {interface, message.mac, {MessageKind::Reply, address, attachment.mac, message.asker}});
    }
    return false;
  }
  if (is_firsthand(message, attachment.mac)) return on_claim(address, entry, message.mac, sender, now);
  if (entry.state != State::Standby && sender == Sender::Other) {
    effects.frames.push_back(unicast_probe(interface, attachment.mac, message.mac, address));
  }
  return false;
}

bool Responder::on_claim(const Ip& address, Entry& entry, const Mac& mac, Sender sender, Instant now) {
  if (sender != Sender::Other) {
    entry.member_claimed_at = now;
    if (sender == Sender::CutOffMember) announce_again(address, entry, now);
    if (entry.state != State::HandingOver) return false;
  }
  if (entry.state == State::Standby || entry.state == State::HandingOver) {
    entry.state = State::Standby;
    schedule(address, entry, Instant::max());
    return false;
  }
  Dispute& dispute = disputes_.try_emplace(address, Dispute{.first = now}).first->second;
  dispute.mac = mac;
  dispute.last = now;
  if (entry.state == State::Probing) {
    entry.state = State::Withheld;
    entry.free = false;
  }
  const Instant at =
      entry.state == State::Held ? std::max(now, entry.announced_at + kDefenceGap) : now + kDefenceGap;
  if (at < entry.due || entry.state == State::Withheld) schedule(address, entry, at);
  return true;
}

bool Responder::on_deadline(Instant now, Effects& effects) {
  bool changed = false;
  for (int count = 0; deadline() <= now; ++count) {
    if (count == kAddressesAtOnce) {
      paused_until_ = now + kPause;
      break;
    }
    const Ip address = due_.begin()->second;
    changed |= act(address, entries_.at(address), now, effects);
  }
  return changed;
}

bool Responder::act(const Ip& address, Entry& entry, Instant now, Effects& effects) {
  const auto dispute = disputes_.find(address);
  const bool dispute_ended = dispute != disputes_.end() && now - dispute->second.last > kDisputeForgotten;
  if (dispute_ended) disputes_.erase(dispute);
  switch (entry.state) {
    case State::Probing:
      if (entry.probes_left-- == 0) break;
      send_probe(address, entry, effects);
      schedule(address, entry, now + groups_.at(entry.group).probe_time / kProbes);
      return false;
    case State::Withheld:
      if (dispute_ended) break;
      send_probe(address, entry, effects);
      schedule(address, entry, now + kDefenceGap / 2);
      return false;
    case State::Held:
      send_announcement(address, entry, now, effects);
      return dispute_ended;
    case State::HandingOver:
    case State::Standby:
      entry.state = State::Standby;
      schedule(address, entry, Instant::max());
      return false;
  }
  hold(address, entry, now);
  return true;
}

void Responder::send_announcement(const Ip& address, Entry& entry, Instant now, Effects& effects) {
  const Attachment& attachment = groups_.at(entry.group).attachment;
  const bool disputed = disputes_.contains(address);
  const bool late = entry.gap >= kDefenceGap;
  // A node that receives nothing would only draw clients away from its successor.
  if (!late || heard_at_[attachment.interface] >= entry.announced_at) {
    effects.frames.push_back(
        {attachment.interface, kBroadcast, {MessageKind::Announcement, address, attachment.mac}});
    entry.announced_at = now;
  }
  if (late || disputed) send_probe(address, entry, effects);
  schedule(address, entry, now + (disputed ? kDefenceGap : entry.gap));
  const Duration longest =
      std::max<Duration>(kLastAnnounceGap, static_cast<int>(entries_.size()) * kAnnounceGapPerAddress);
  entry.gap = std::min(entry.gap * (entries_.size() > kFewAddresses ? 10 : 2), longest);
}

void Responder::send_probe(const Ip& address, const Entry& entry, Effects& effects) const {
  const Attachment& attachment = groups_.at(entry.group).attachment;
  effects.frames.push_back(
      {attachment.interface, kBroadcast, {MessageKind::Request, address, attachment.mac, attachment.self}});
}

bool Responder::answers(const Ip& address) const {
  const auto found = entries_.find(address);
  return found != entries_.end() && found->second.state == State::Held;
}

bool Responder::probing(std::uint32_t key) const {
  const auto group = groups_.find(key);
  return group == groups_.end() || std::ranges::any_of(*group->second.addresses, [&](const Ip& address) {
           const State state = entries_.at(address).state;
           return state != State::Held && state != State::Withheld;
         });
}

std::vector<addresses::AddressFault> Responder::faults(std::uint32_t key) const {
  std::vector<addresses::AddressFault> found;
  for (const auto& [address, dispute] : disputes_) {
    const Entry& entry = entries_.at(address);
    if (entry.group != key || (entry.state == State::Held && dispute.last - dispute.first < kDisputeLasts))
      continue;
    if (found.size() == addresses::kMostFaults) break;
    found.push_back(
        {address, addresses::Problem::InUse,
         std::format("another host ({}) answers for it; take the address off that host, or choose a free one",
                     dispute.mac.to_string())});
  }
  return found;
}

}  // namespace lbo::agent
