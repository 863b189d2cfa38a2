#include "operator/addresses/api/orders.hpp"

#include <algorithm>
#include <ranges>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "informer/kube/time.hpp"
#include "operator/addresses/api/stored.hpp"

namespace lbo::addresses {
namespace {

constexpr std::string_view kOrdersKey = "orders.json";
constexpr std::array<std::string_view, 4> kPeerStates{"Joining", "Serving", "Leaving", "Released"};

/// One text, with commas between the addresses: an array would take several times the memory to parse.
std::vector<Ip> read_addresses(const api::Field& field) {
  std::vector<Ip> addresses;
  const std::string text = field.text();
  for (const auto part : std::views::split(text, ',')) {
    if (const auto address = Ip::parse(std::string_view(part))) addresses.push_back(*address);
  }
  return addresses;
}

std::string addresses_text(const std::vector<Ip>& addresses) {
  std::string text;
  for (const Ip& address : addresses) text.append(text.empty() ? "" : ",").append(address.to_string());
  return text;
}

Peer read_peer(const api::Field& field) {
  return {.node = field["node"].text(),
          .state = stored::enum_named<PeerState>(kPeerStates, field["state"].text()),
          .address = Ip::parse(field["address"].text()),
          .mac = Mac::parse(field["mac"].text()),
          .released_in = stored::number(field["releasedIn"])};
}

boost::json::object peer_json(const Peer& peer) {
  boost::json::object json{{"node", peer.node}, {"state", name_of(peer.state)}};
  stored::put_address(json, "address", peer.address);
  stored::put_address(json, "mac", peer.mac);
  stored::put_number(json, "releasedIn", peer.released_in);
  return json;
}

Group read_group(const api::Field& field) {
  Group group{.id = field["id"].text(),
              .services = field["services"].flag(),
              .addresses = read_addresses(field["addresses"]),
              .interface = field["interface"].text(),
              .active_active = field["activeActive"].flag(),
              .peers = stored::list(field["peers"], read_peer),
              .holders = stored::texts(field["holders"]),
              .move_to = field["moveTo"].text(),
              .since = field["since"].text(),
              .reason = field["reason"].text()};
  const bool v6 = !group.addresses.empty() && group.addresses.front().is_v6();
  std::erase_if(group.addresses, [&](const Ip& address) { return address.is_v6() != v6; });
  for (Peer& peer : group.peers) {
    if (peer.address && peer.address->is_v6() != v6) peer.address.reset();
  }
  return group;
}

boost::json::object group_json(const Group& group) {
  boost::json::object json{{"id", group.id}, {"addresses", addresses_text(group.addresses)}};
  stored::put_flag(json, "services", group.services);
  stored::put_text(json, "interface", group.interface);
  stored::put_flag(json, "activeActive", group.active_active);
  stored::put_list(json, "peers", group.peers, peer_json);
  stored::put_list(json, "holders", group.holders);
  stored::put_text(json, "moveTo", group.move_to);
  stored::put_text(json, "since", group.since);
  stored::put_text(json, "reason", group.reason);
  return json;
}

PortTarget read_port_target(const api::Field& field) {
  return {.port = stored::port(field["port"]),
          .protocol = field["protocol"].choice({"TCP", "UDP", "SCTP"}, "TCP"),
          .target_port = stored::port(field["targetPort"]),
          .hosts = read_addresses(field["hosts"])};
}

boost::json::object port_target_json(const PortTarget& target) {
  boost::json::object json{
      {"port", target.port}, {"protocol", target.protocol}, {"targetPort", target.target_port}};
  stored::put_text(json, "hosts", addresses_text(target.hosts));
  return json;
}

std::optional<ProxyCheck> read_check(const api::Field& field) {
  if (stored::port(field["port"]) == 0) return std::nullopt;
  return ProxyCheck{.host = Ip::parse(field["host"].text()),
                    .port = stored::port(field["port"]),
                    .scheme = field["scheme"].choice({"http", "https"}),
                    .path = field["path"].text(),
                    .headers = stored::list(field["headers"], [](const api::Field& header) {
                      return std::pair(header["name"].text(), header["value"].text());
                    })};
}

boost::json::object check_json(const ProxyCheck& check) {
  boost::json::object json{{"port", check.port}};
  stored::put_address(json, "host", check.host);
  stored::put_text(json, "scheme", check.scheme);
  stored::put_text(json, "path", check.path);
  stored::put_list(json, "headers", check.headers, [](const auto& header) {
    return boost::json::object{{"name", header.first}, {"value", header.second}};
  });
  return json;
}

Member read_member(const api::Field& field) {
  Member member{.node = field["node"].text(),
                .node_address = Ip::parse(field["nodeAddress"].text()),
                .ports = stored::list(field["ports"], read_port_target),
                .check = read_check(field["check"])};
  std::erase_if(member.ports, [](const PortTarget& one) { return one.port == 0 || one.target_port == 0; });
  return member;
}

boost::json::object member_json(const Member& member) {
  boost::json::object json{{"node", member.node}};
  stored::put_address(json, "nodeAddress", member.node_address);
  stored::put_list(json, "ports", member.ports, port_target_json);
  if (member.check) json["check"] = check_json(*member.check);
  return json;
}

}  // namespace

std::string_view name_of(PeerState state) {
  return kPeerStates.at(std::to_underlying(state));
}

const Peer* Group::peer(std::string_view node) const {
  const auto found = std::ranges::find(peers, node, &Peer::node);
  return found == peers.end() ? nullptr : &*found;
}

std::optional<Orders> Orders::parse(std::string text) {
  using namespace std::chrono_literals;
  const auto json = kube::parse_json(std::move(text));
  if (!json || !json->is_object()) return std::nullopt;
  std::vector<std::string> ignored;
  const api::Field field(&*json, "", ignored);
  Orders orders{
      .balancer = field["balancer"].text(),
      .generation = stored::number(field["generation"]),
      .heartbeat = std::clamp<std::chrono::nanoseconds>(field["heartbeat"].duration(100ms), 20ms, 10s),
      .drain_for = field["drainFor"].duration({}),
      .bgp = field["bgp"].flag(),
      .communities = stored::texts(field["communities"]),
      .members = stored::list(field["members"], read_member),
      .groups = stored::list(field["groups"], read_group),
      .conflicts = read_addresses(field["conflicts"]),
      .spread_over = stored::texts(field["spreadOver"])};
  std::erase_if(orders.groups, [](const Group& group) { return group.addresses.empty(); });
  return orders;
}

std::string Orders::serialize() const {
  boost::json::object json{{"balancer", balancer},
                           {"generation", generation},
                           {"heartbeat", kube::format_duration(heartbeat)},
                           {"drainFor", kube::format_duration(drain_for)}};
  stored::put_flag(json, "bgp", bgp);
  stored::put_list(json, "communities", communities);
  stored::put_list(json, "members", members, member_json);
  stored::put_list(json, "groups", groups, group_json);
  stored::put_text(json, "conflicts", addresses_text(conflicts));
  stored::put_list(json, "spreadOver", spread_over);
  return boost::json::serialize(json);
}

const Member* Orders::member(std::string_view node) const {
  const auto found = std::ranges::find(members, node, &Member::node);
  return found == members.end() ? nullptr : &*found;
}

StoredOrders StoredOrders::decode(kube::JsonValue json) {
  StoredOrders object;
  std::string text;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata" && section != "data") return;
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (section == "metadata") object.read_identity(field, value);
      if (section == "data" && field == kOrdersKey) text = value.text();
    });
  });
  object.orders = Orders::parse(std::move(text));
  return object;
}

std::string orders_name(std::string_view mark) {
  return std::string("lb-operator-orders.").append(mark);
}

std::string orders_manifest(std::string_view ns, std::string_view mark, const Orders& orders) {
  boost::json::object metadata{{"namespace", ns}, {"name", orders_name(mark)}};
  metadata["labels"].emplace_object()[kOrdersLabel] = mark;
  boost::json::object manifest{
      {"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"metadata", std::move(metadata)}};
  manifest["data"].emplace_object()[kOrdersKey] = orders.serialize();
  return boost::json::serialize(manifest);
}

std::uint8_t vrid_of(const Ip& address) {
  return address.bytes().back() == 0 ? 255 : address.bytes().back();
}

}  // namespace lbo::addresses
