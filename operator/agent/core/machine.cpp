#include "operator/agent/core/machine.hpp"

#include <algorithm>
#include <ranges>

/// The machine's inputs. What follows from them is in machine_update.cpp.
namespace lbo::agent {

Machine::Machine(std::string node, std::vector<net::Cidr> allowed_ranges)
    : node_(std::move(node)), allowed_ranges_(std::move(allowed_ranges)) {}

Effects Machine::step(Input input, Instant now) {
  Effects effects;
  const bool changed = std::visit([&](auto& one) { return take(one, now, effects); }, input);
  if (changed && orders_ && network_) update(now, effects);
  return effects;
}

Instant Machine::deadline() const {
  Instant next = std::min({update_at_, peers_.deadline(), responder_.deadline()});
  for (const Group& group : std::views::values(groups_)) next = std::min(next, group.deadline());
  return next;
}

std::optional<std::string> Machine::unready() const {
  if (!named_) return "the operator has written no orders for this node yet";
  if (!kernel_answered_) return "the kernel is being set up";
  return std::nullopt;
}

std::optional<Departure> Machine::finished() const {
  // With no orders yet, nothing is known of the connections that an earlier agent has left.
  if (!orders_ || !network_) {
    return judge_.departure().transform(
        [](Departure found) { return found == Departure::Uninstalled ? found : Departure::Replaced; });
  }
  if (!facts_.exiting || has_group_that(&Group::withdrawing) || (kernel_ && !kernel_answered_))
    return std::nullopt;
  return judge_.departure();
}

bool Machine::announces(const Group& group, const Ip& address) const {
  return group.config().orders->bgp ? group.announces() : responder_.answers(address);
}

bool Machine::has_group_that(bool (Group::*predicate)() const) const {
  return std::ranges::any_of(std::views::values(groups_), predicate);
}

bool Machine::take(input::Orders& input, Instant now, Effects&) {
  orders_ = std::move(input.all);
  configure(now);
  return true;
}

bool Machine::take(input::Network& input, Instant now, Effects&) {
  if (network_ == input.network) return false;
  network_ = std::move(input.network);
  configure(now);
  return true;
}

void Machine::configure(Instant now) {
  if (!orders_ || !network_) return;
  std::set<std::uint32_t> keys;
  std::set<Ip> taken;
  member_macs_.clear();
  named_ =
      std::ranges::any_of(*orders_, [&](const auto& orders) { return orders->member(node_) != nullptr; });
  for (const auto& orders : *orders_) {
    for (const addresses::Group& group : orders->groups) {
      for (const addresses::Peer& peer : group.peers) {
        if (peer.mac) member_macs_.insert(*peer.mac);
      }
      GroupConfig config{orders, &group, group.peer(node_), stable_hash(group.id)};
      if (config.own == nullptr) continue;
      config.placement = place(group, orders->bgp, *network_, allowed_ranges_);
      std::vector<Ip> usable = std::move(config.placement.usable);
      // Orders of two load balancers may both have an address for a moment.
      std::erase_if(usable, [&](const Ip& address) { return !taken.insert(address).second; });
      if ((usable.empty() && config.placement.attachment) || !keys.insert(config.key).second) continue;
      config.addresses = std::make_shared<const std::vector<Ip>>(std::move(usable));
      Group& configured = groups_[config.key];
      configured.configure(std::move(config));
    }
  }
  // A group that is gone does not resign: a peer with older orders would announce its addresses once more.
  std::erase_if(groups_, [&](const auto& entry) {
    const auto& [key, group] = entry;
    if (keys.contains(key)) return false;
    const auto is_taken = [&](const Ip& address) { return taken.contains(address); };
    if (!group.drained() || std::ranges::any_of(*group.config().addresses, is_taken)) return true;
    left_at_.try_emplace(key, now);
    return false;
  });
  std::erase_if(left_at_, [&](const auto& entry) {
    return keys.contains(entry.first) || !groups_.contains(entry.first);
  });
}

bool Machine::take(input::Applied& input, Instant, Effects&) {
  kernel_answered_ = input.state == kernel_;
  facts_.installed = input.result.error.empty() ? std::move(input.state) : nullptr;
  facts_.kernel = std::move(input.result);
  return true;
}

bool Machine::take(input::Checked& input, Instant, Effects&) {
  if (checks_.contains(input.check)) facts_.checks[input.check] = input.serves;
  return true;
}

bool Machine::take(input::FromPeer& input, Instant now, Effects& effects) {
  // The groups must see the peer as it now is, before they act on its advert.
  if (peers_.on_message(input.channel, input.message, now)) update(now, effects);
  on_traffic(input.channel.interface, now);
  const auto* const advert = std::get_if<Advert>(&input.message);
  if (advert == nullptr) return false;
  bool changed = false;
  for (Group& group : std::views::values(groups_)) {
    if (!std::ranges::contains(advert->addresses, group.config().group->addresses.front())) continue;
    changed |= group.on_advert(input.channel, *advert, now, effects);
  }
  return changed;
}

bool Machine::take(input::FromNeighbor& input, Instant now, Effects& effects) {
  const auto& [interface, message] = input;
  on_traffic(interface, now);
  bool changed = responder_.on_message(interface, message, sender_of(message.mac), now, effects);
  if (message.kind == NeighborMessage::Kind::Request) return changed;
  if (message.kind == NeighborMessage::Kind::Reply) changed |= peers_.on_reply(interface, message, now);
  for (Group& group : std::views::values(groups_)) {
    const std::optional<GroupRules>& rules = group.rules();
    if (rules && rules->attachment.interface == interface && rules->addresses->front() == message.address &&
        is_firsthand(message, rules->attachment.mac)) {
      changed |= group.on_claim(message.mac, now, effects);
    }
  }
  return changed;
}

Responder::Sender Machine::sender_of(const Mac& mac) const {
  for (const Group& group : std::views::values(groups_)) {
    for (const PeerView& peer : group.peers()) {
      if (peer.status.mac != mac || peer.channel.routed) continue;
      return peer.status.heard && !peer.status.deaf ? Responder::Sender::Member
                                                    : Responder::Sender::CutOffMember;
    }
  }
  return member_macs_.contains(mac) ? Responder::Sender::Member : Responder::Sender::Other;
}

/// Interface 0 is that of routed peers.
void Machine::on_traffic(int interface, Instant now) {
  responder_.on_traffic(interface, now);
  for (Group& group : std::views::values(groups_)) {
    if (!group.may_be_cut_off()) continue;
    if (interface == group.rules()->attachment.interface || (interface == 0 && group.config().orders->bgp)) {
      group.on_traffic(now);
    }
  }
}

bool Machine::take(input::Connections& input, Instant now, Effects&) {
  for (const auto& [key, open] : input.open) {
    if (const auto found = groups_.find(key); found != groups_.end()) found->second.on_connections(open, now);
  }
  return true;
}

bool Machine::take(input::PacketCounts& input, Instant now, Effects&) {
  for (const auto& [interface, count] : input.received) {
    if (const auto before = received_.find(interface); before != received_.end() && before->second != count) {
      on_traffic(interface, now);
    }
  }
  received_ = std::move(input.received);
  return false;
}

bool Machine::take(input::Sessions& input, Instant, Effects&) {
  sessions_ = std::move(input.sessions);
  facts_.has_session = std::ranges::any_of(sessions_, &addresses::Session::established);
  return true;
}

bool Machine::take(input::Stop&, Instant now, Effects&) {
  stopped_at_ = now;
  facts_.stopping = true;
  return true;
}

bool Machine::take(input::StopExplained& input, Instant now, Effects&) {
  if (facts_.exiting) return false;
  const bool member = std::ranges::any_of(std::views::values(groups_), [](const Group& group) {
    return group.config().own->state != addresses::PeerState::Released;
  });
  judge_.on_answer(input.reason, member, now);
  return true;
}

bool Machine::take(input::Woke&, Instant now, Effects& effects) {
  bool changed = now >= update_at_;
  for (Group& group : std::views::values(groups_)) changed |= group.on_deadline(now, effects);
  changed |= peers_.on_deadline(now, effects);
  changed |= responder_.on_deadline(now, effects);
  return changed;
}

}  // namespace lbo::agent
