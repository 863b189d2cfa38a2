#include "operator/agent/announce/bgp_path.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <memory>
#include <tuple>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <net/if.h>
#include <netlink/route/route.h>

namespace lbo::agent {
namespace {

using Udp = boost::asio::ip::udp;

/// Single hop and multihop: RFC 5881 and RFC 5883.
constexpr std::array<std::uint16_t, 2> kBfdPorts{3784, 4784};

/// IPv4's if there is one, unless the session's source address has chosen the family.
const MainRoute* default_route_for(const bgp::SessionSettings& settings,
                                   const std::vector<MainRoute>& routes) {
  const auto rank = [](const MainRoute& route) { return std::tuple(route.gateway->is_v6(), route.metric); };
  const MainRoute* best = nullptr;
  for (const MainRoute& route : routes) {
    if (route.destination.prefix != 0 || !route.gateway) continue;
    if (settings.source_address && settings.source_address->is_v6() != route.gateway->is_v6()) continue;
    if (best == nullptr || rank(route) < rank(*best)) best = &route;
  }
  return best;
}

std::optional<net::Ip> ip_in(const nl_addr* address) {
  const std::size_t size = address != nullptr ? nl_addr_get_len(address) : 0;
  if (size != 4 && size != 16) return std::nullopt;
  return net::Ip(net::Bytes(static_cast<const std::uint8_t*>(nl_addr_get_binary_addr(address)), size));
}

void add_main_route(nl_object* object, void* found) {
  auto* const route = reinterpret_cast<rtnl_route*>(object);
  const int family = rtnl_route_get_family(route);
  if (rtnl_route_get_table(route) != RT_TABLE_MAIN || rtnl_route_get_type(route) != RTN_UNICAST ||
      rtnl_route_get_nnexthops(route) == 0 || (family != AF_INET && family != AF_INET6)) {
    return;
  }
  rtnl_nexthop* const hop = rtnl_route_nexthop_n(route, 0);
  std::array<char, IF_NAMESIZE> interface{};
  ::if_indextoname(rtnl_route_nh_get_ifindex(hop), interface.data());
  const nl_addr* const destination = rtnl_route_get_dst(route);
  // An IPv4 route may have an IPv6 gateway, which is then its `via`.
  const auto gateway = ip_in(rtnl_route_nh_get_gateway(hop));
  static_cast<std::vector<MainRoute>*>(found)->push_back(
      {.destination = {ip_in(destination).value_or(net::Ip::unspecified(family == AF_INET6)),
                       nl_addr_get_prefixlen(destination)},
       .gateway = gateway ? gateway : ip_in(rtnl_route_nh_get_via(hop)),
       .interface = interface.data(),
       .metric = rtnl_route_get_priority(route)});
}

/// Connecting a UDP socket sends nothing.
std::expected<net::Ip, std::string> source_towards(const BgpPath& path, int port) {
  const std::string zone = path.interface.empty() ? "" : "%" + path.interface;
  boost::asio::io_context context;
  Udp::socket probe(context);
  try {
    probe.connect(
        {boost::asio::ip::make_address(path.neighbor.to_string() + zone), static_cast<std::uint16_t>(port)});
    const boost::asio::ip::address own = probe.local_endpoint().address();
    return own.is_v6() ? net::Ip(own.to_v6().to_bytes()) : net::Ip(own.to_v4().to_bytes());
  } catch (const boost::system::system_error& error) {
    return std::unexpected(
        std::format("the node cannot reach {}: {}; check spec.address and the node's routes",
                    path.neighbor.to_string(), error.code().message()));
  }
}

}  // namespace

std::expected<BgpPath, std::string> choose_path(const bgp::SessionSettings& settings,
                                                const std::vector<MainRoute>& routes) {
  if (!settings.address) {
    const MainRoute* const route = default_route_for(settings, routes);
    if (route == nullptr || !route->gateway) {
      return std::unexpected("the node has no default gateway; put the router's address in spec.address");
    }
    const bool link_local = route->gateway->is_v6() && route->gateway->is_link_local();
    return BgpPath{.neighbor = *route->gateway,
                   .interface = link_local ? route->interface : "",
                   .multihop = settings.multihop && !link_local};
  }
  const bool on_link = std::ranges::any_of(routes, [&](const MainRoute& route) {
    return !route.gateway && route.destination.contains(*settings.address);
  });
  const bool internal = settings.asn == settings.local_asn;
  if (!on_link && !internal && !settings.multihop) {
    return std::unexpected(
        std::format("{} is on none of the node's subnets; set spec.multihop, or spec.nodeSelector",
                    settings.address->to_string()));
  }
  return BgpPath{.neighbor = *settings.address, .multihop = settings.multihop || !on_link};
}

std::expected<std::vector<MainRoute>, std::string> read_main_routes() {
  const std::unique_ptr<nl_sock, decltype(&nl_socket_free)> socket(nl_socket_alloc(), &nl_socket_free);
  nl_cache* cache = nullptr;
  int error = nl_connect(socket.get(), NETLINK_ROUTE);
  if (error == 0) error = rtnl_route_alloc_cache(socket.get(), AF_UNSPEC, 0, &cache);
  if (error < 0) return std::unexpected(std::format("cannot read the node's routes: {}", nl_geterror(error)));
  std::vector<MainRoute> routes;
  nl_cache_foreach(cache, &add_main_route, &routes);
  nl_cache_free(cache);
  return routes;
}

std::expected<BgpPath, std::string> find_path(const bgp::SessionSettings& settings,
                                              const std::vector<MainRoute>& routes) {
  auto path = choose_path(settings, routes);
  if (!path) return path;
  const auto source =
      settings.source_address ? *settings.source_address : source_towards(*path, settings.port);
  if (!source) return std::unexpected(source.error());
  path->source = *source;
  return path;
}

bool are_bfd_ports_free() {
  boost::asio::io_context context;
  for (const Udp family : {Udp::v4(), Udp::v6()}) {
    for (const std::uint16_t port : kBfdPorts) {
      Udp::socket probe(context);
      boost::system::error_code error;
      if (probe.open(family, error)) continue;
      if (probe.bind({family, port}, error) == boost::asio::error::address_in_use) return false;
    }
  }
  return true;
}

}  // namespace lbo::agent
