#include "operator/floating/api/orders.hpp"

#include <algorithm>

#include <boost/json/value.hpp>

#include "informer/kube/time.hpp"
#include "operator/api/field.hpp"
#include "operator/floating/api/stored.hpp"

namespace lbo::floating {
namespace {

constexpr std::array<std::string_view, 4> kPeerStates{"Joining", "Serving", "Leaving", "Released"};

Peer read_peer(const api::Field& field) {
  return {.node = field["node"].text(),
          .state = stored::enum_named<PeerState>(kPeerStates, field["state"].text()),
          .address = Ip::parse(field["address"].text()),
          .mac = Mac::parse(field["mac"].text()),
          .draining = stored::flag(field.object(), "draining")};
}

boost::json::object peer_json(const Peer& peer) {
  boost::json::object json{{"node", peer.node}, {"state", kPeerStates.at(std::to_underlying(peer.state))}};
  if (peer.address) json["address"] = peer.address->to_string();
  if (peer.mac) json["mac"] = peer.mac->to_string();
  if (peer.draining) json["draining"] = true;
  return json;
}

boost::json::object address_json(const AddressOrders& address) {
  boost::json::object json{{"vip", address.vip.to_string()}, {"vrid", std::int64_t{vrid_of(address.vip)}}};
  stored::put_text(json, "interface", address.interface);
  stored::put_text(json, "moveTo", address.move_to);
  boost::json::array& peers = json["peers"].emplace_array();
  for (const Peer& peer : address.peers) peers.push_back(peer_json(peer));
  return json;
}

}  // namespace

const Peer* AddressOrders::peer(std::string_view node) const {
  const auto found = std::ranges::find(peers, node, &Peer::node);
  return found == peers.end() ? nullptr : &*found;
}

Orders Orders::read(const boost::json::object& status) {
  using namespace std::chrono_literals;
  std::vector<std::string> ignored;
  const api::Field field = api::Field(status.if_contains("providersStatuses"), "", ignored)["floating"];
  Orders orders;
  if (!field.present()) return orders;
  orders.heartbeat =
      std::clamp<std::chrono::nanoseconds>(field["heartbeat"].duration(orders.heartbeat), 20ms, 10s);
  orders.drain_for = field["drainFor"].duration({});
  if (const auto port = field["check"]["port"].integer(1, 65535)) {
    orders.check = {field["check"]["host"].text(), static_cast<int>(*port), field["check"]["path"].text()};
  }
  for (const api::Field& node : field["spreadOver"].items()) orders.spread_over.push_back(node.text());

  const std::vector<api::Field> holders = field["holders"].items();
  for (const api::Field& item : field["addresses"].items()) {
    const auto vip = Ip::parse(item["vip"].text());
    if (!vip) continue;
    AddressOrders address{
        .vip = *vip, .interface = item["interface"].text(), .move_to = item["moveTo"].text()};
    for (const api::Field& peer : item["peers"].items()) address.peers.push_back(read_peer(peer));
    std::erase_if(address.peers,
                  [&](const Peer& peer) { return peer.address && peer.address->is_v6() != vip->is_v6(); });
    for (const api::Field& holder : holders) {
      if (Ip::parse(holder["vip"].text()) == vip) address.holders.push_back(holder["node"].text());
    }
    orders.addresses.push_back(std::move(address));
  }
  return orders;
}

boost::json::object Orders::to_json() const {
  boost::json::array listed;
  boost::json::array holders;
  std::vector<std::string_view> nodes;
  std::string held_by;
  for (const AddressOrders& address : addresses) {
    listed.push_back(address_json(address));
    for (const std::string& node : address.holders) {
      holders.push_back(boost::json::object{{"vip", address.vip.to_string()}, {"node", node}});
      if (std::ranges::contains(nodes, node)) continue;
      held_by.append(nodes.empty() ? "" : ",").append(node);
      nodes.push_back(node);
    }
  }
  boost::json::object json{{"addresses", std::move(listed)},
                           {"holders", std::move(holders)},
                           {"heartbeat", kube::format_duration(heartbeat)},
                           {"drainFor", kube::format_duration(drain_for)}};
  stored::put_text(json, "heldBy", held_by);
  if (!spread_over.empty()) json["spreadOver"] = boost::json::array(spread_over.begin(), spread_over.end());
  if (check) {
    boost::json::object& how = json["check"].emplace_object();
    how["port"] = check->port;
    stored::put_text(how, "host", check->host);
    stored::put_text(how, "path", check->path);
  }
  return json;
}

const AddressOrders* Orders::find(const Ip& vip) const {
  const auto found = std::ranges::find(addresses, vip, &AddressOrders::vip);
  return found == addresses.end() ? nullptr : &*found;
}

std::uint8_t vrid_of(const Ip& vip) {
  return vip.bytes().back() == 0 ? 255 : vip.bytes().back();
}

}  // namespace lbo::floating
