#include "operator/addresses/floating_status.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include <boost/json/value.hpp>

#include "informer/kube/time.hpp"
#include "operator/addresses/api/stored.hpp"

namespace lbo::addresses {
namespace {

PeerState peer_state_named(std::string_view name) {
  using enum PeerState;
  for (const PeerState state : {Serving, Leaving, Released}) {
    if (name_of(state) == name) return state;
  }
  return Joining;
}

VipStatus read_vip_status(const Ip& vip, const api::Field& field) {
  VipStatus status{.vip = vip,
                   .interface = field["interface"].text(),
                   .active_active = field["activeActive"].flag(),
                   .retiring = field["retiring"].flag()};
  for (const api::Field& peer : field["peers"].items()) {
    status.peers.push_back({.node = peer["node"].text(),
                            .state = peer_state_named(peer["state"].text()),
                            .address = Ip::parse(peer["address"].text()),
                            .mac = Mac::parse(peer["mac"].text())});
    if (peer["draining"].flag()) status.draining.push_back(status.peers.back().node);
  }
  return status;
}

boost::json::object vip_status_json(const VipStatus& status) {
  boost::json::object json{{"vip", status.vip.to_string()}, {"vrid", std::int64_t{vrid_of(status.vip)}}};
  stored::put_text(json, "interface", status.interface);
  stored::put_flag(json, "activeActive", status.active_active);
  stored::put_flag(json, "retiring", status.retiring);
  boost::json::array& peers = json["peers"].emplace_array();
  for (const Peer& peer : status.peers) {
    boost::json::object one{{"node", peer.node}, {"state", name_of(peer.state)}};
    stored::put_address(one, "address", peer.address);
    stored::put_address(one, "mac", peer.mac);
    stored::put_flag(one, "draining", std::ranges::contains(status.draining, peer.node));
    peers.push_back(std::move(one));
  }
  return json;
}

}  // namespace

std::vector<std::string> VipStatus::holder_names() const {
  return {std::from_range, holders | std::views::transform(&Holder::node)};
}

FloatingStatus FloatingStatus::read(const boost::json::object& status) {
  using namespace std::chrono_literals;
  std::vector<std::string> ignored;
  const api::Field field = api::Field(status.if_contains("providersStatuses"), "", ignored)["floating"];
  if (!field.present()) return {};
  FloatingStatus floating{
      .announce = api::read_announce(field["announce"]),
      .heartbeat = std::clamp<std::chrono::nanoseconds>(field["heartbeat"].duration(100ms), 20ms, 10s),
      .drain_for = field["drainFor"].duration({}),
      .backups = field["backups"].integer(0, std::numeric_limits<int>::max())};
  if (const api::Field services = field["services"]; services.present()) {
    floating.services = {stored::number(services["assigned"]), stored::number(services["available"]),
                         stored::number(services["pending"])};
  }
  for (const api::Field& item : field["addresses"].items()) {
    const auto vip = Ip::parse(item["vip"].text());
    if (vip) floating.addresses.push_back(read_vip_status(*vip, item));
  }
  for (const api::Field& item : field["holders"].items()) {
    const auto held = std::ranges::find(floating.addresses, Ip::parse(item["vip"].text()), &VipStatus::vip);
    if (held == floating.addresses.end()) continue;
    held->holders.push_back({item["node"].text(), item["since"].text(), item["reason"].text()});
  }
  return floating;
}

boost::json::object FloatingStatus::to_json() const {
  boost::json::array listed;
  boost::json::array holders;
  std::vector<std::string_view> nodes;
  std::string held_by;
  for (const VipStatus& address : addresses) {
    listed.push_back(vip_status_json(address));
    for (const Holder& holder : address.holders) {
      boost::json::object one{{"vip", address.vip.to_string()}, {"node", holder.node}};
      stored::put_text(one, "since", holder.since);
      stored::put_text(one, "reason", holder.reason);
      holders.push_back(std::move(one));
      if (std::ranges::contains(nodes, holder.node)) continue;
      held_by.append(nodes.empty() ? "" : ",").append(holder.node);
      nodes.push_back(holder.node);
    }
  }
  boost::json::object json{{"addresses", std::move(listed)},
                           {"holders", std::move(holders)},
                           {"heartbeat", kube::format_duration(heartbeat)},
                           {"drainFor", kube::format_duration(drain_for)}};
  stored::put_text(json, "heldBy", held_by);
  if (announce != api::Announce::Layer2) json["announce"] = name_of(announce);
  if (backups) json["backups"] = *backups;
  if (services) {
    json["services"] = boost::json::object{
        {"assigned", services->assigned}, {"available", services->available}, {"pending", services->pending}};
  }
  return json;
}

const VipStatus* FloatingStatus::find(const Ip& vip) const {
  const auto found = std::ranges::find(addresses, vip, &VipStatus::vip);
  return found == addresses.end() ? nullptr : &*found;
}

}  // namespace lbo::addresses
