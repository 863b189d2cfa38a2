#include "operator/api/providers.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

#include <boost/json/value.hpp>

#include "operator/api/selector.hpp"

namespace lbo::api {
namespace {

std::vector<std::string> read_vips(const Field& provider) {
  std::vector<std::string> vips;
  for (const Field& vip : provider["vips"].items()) vips.push_back(vip.text());
  return vips;
}

std::vector<FloatingPort> read_floating_ports(const Field& field) {
  std::vector<FloatingPort> ports;
  for (const Field& item : field.items()) {
    if (!item["port"].present()) item["port"].reject("is missing");
    FloatingPort port{.port = static_cast<int>(item["port"].integer(1, 65535).value_or(0)),
                      .protocol = item["protocol"].choice({"TCP", "UDP", "SCTP"}, "TCP")};
    port.target_port = static_cast<int>(item["targetPort"].integer(1, 65535).value_or(port.port));
    const auto same = [&](const FloatingPort& other) {
      return other.port == port.port && other.protocol == port.protocol;
    };
    if (std::ranges::any_of(ports, same)) item.reject("repeats a port and protocol; remove one of them");
    ports.push_back(std::move(port));
  }
  return ports;
}

/// Two numbers of 16 bits (RFC 1997), or three of 32 (RFC 8092).
bool is_community(std::string_view text) {
  const auto colons = std::ranges::count(text, ':');
  return (colons == 1 || colons == 2) &&
         std::ranges::all_of(std::views::split(text, ':'), [&](const auto part) {
           std::uint32_t number = 0;
           const auto read = std::from_chars(part.begin(), part.end(), number);
           return read.ec == std::errc() && read.ptr == part.end() && (colons == 2 || number <= 0xffff);
         });
}

ServicePool read_service_pool(const Field& field) {
  ServicePool pool{.is_default = field["default"].flag(),
                   .auto_assign = !field["autoAssign"].present() || field["autoAssign"].flag(),
                   .namespace_selector = read_selector(field["namespaceSelector"]),
                   .selector = read_selector(field["selector"])};
  const std::vector<Field> items = field["addresses"].items();
  if (items.empty()) field["addresses"].reject("is empty; name a range such as 192.0.2.32/27");
  for (const Field& item : items) {
    if (const auto range = net::Range::parse(item.text())) {
      pool.addresses.push_back(*range);
    } else {
      item.check(item.text(), range.error());
    }
  }
  return pool;
}

FloatingProvider read_floating(const Field& field) {
  using namespace std::chrono_literals;
  FloatingProvider floating{.vips = read_vips(field), .interface = field["interface"].text()};
  floating.heartbeat = field["heartbeat"].duration(floating.heartbeat);
  if (floating.heartbeat < 20ms || floating.heartbeat > 10s) {
    field["heartbeat"].reject("must be from 20ms to 10s");
  }
  floating.ports = read_floating_ports(field["ports"]);
  floating.announce = read_announce(field["announce"]);
  const std::string_view usual_mode = floating.announce == Announce::Bgp ? "ActiveActive" : "ActivePassive";
  floating.active_active =
      field["haMode"].choice({"ActivePassive", "ActiveActive"}, usual_mode) == "ActiveActive";
  for (const Field& item : field["communities"].items()) {
    const std::string& community = floating.communities.emplace_back(item.text());
    if (!is_community(community)) {
      item.check(community, "must be two numbers up to 65535, such as 64512:100, or three up to 4294967295");
    }
  }
  if (field["services"].present()) floating.services = read_service_pool(field["services"]);
  return floating;
}

/// Stored objects hold anything here, and that must not make their whole spec invalid.
IpvsdrProvider read_ipvsdr(const boost::json::value& stored) {
  std::vector<std::string> forgiven;
  const Field field(&stored, "", forgiven);
  IpvsdrProvider ipvsdr{
      .vip = field["vip"].text(), .vips = read_vips(field), .interface = field["bind"]["iface"].text()};
  ipvsdr.active_active = field["haMode"].text() == "ActiveActive";
  if (!field["scheduler"].text().empty()) ipvsdr.ignored.emplace_back("scheduler");
  if (!field["slaves"].items().empty()) ipvsdr.ignored.emplace_back("slaves");
  return ipvsdr;
}

}  // namespace

std::string_view name_of(Announce announce) {
  return announce == Announce::Bgp ? "BGP" : announce == Announce::None ? "None" : "Layer2";
}

Announce read_announce(const Field& field) {
  const std::string name = field.choice({"Layer2", "BGP", "None"});
  return name == "BGP" ? Announce::Bgp : name == "None" ? Announce::None : Announce::Layer2;
}

std::string binds_vip(const net::Ip& vip, int port) {
  return std::format(
      "binds the floating address {}:{}, which is local to no node. Bind a port on all addresses, and "
      "map {} to it with port and targetPort in spec.providers.floating.ports",
      vip.to_host(), port, port);
}

Providers Providers::read(const Field& field) {
  Providers providers;
  for (const auto& [name, provider] : field.entries()) {
    if (name != "external" && name != "floating" && provider.present()) providers.others.push_back(name);
  }
  if (const Field external = field["external"]; external.present()) {
    providers.external = ExternalProvider{.vip = external["vip"].text(), .vips = read_vips(external)};
  }
  if (field["floating"].present()) providers.floating = read_floating(field["floating"]);
  if (field["ipvsdr"].present()) providers.ipvsdr = read_ipvsdr(field.object().at("ipvsdr"));
  return providers;
}

}  // namespace lbo::api
