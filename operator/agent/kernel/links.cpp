#include "operator/agent/kernel/links.hpp"

#include <algorithm>
#include <format>
#include <fstream>
#include <ranges>

#include <net/if.h>
#include <net/if_arp.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/route.h>

namespace lbo::agent {
namespace {

template <class T>
void for_each_in(nl_cache* cache, const auto& visit) {
  for (nl_object* object = nl_cache_get_first(cache); object != nullptr; object = nl_cache_get_next(object)) {
    visit(reinterpret_cast<T*>(object));
  }
}

/// The kernel goes by the greater of an interface's setting and that for all.
std::int64_t ipv4_setting(const std::string& interface, std::string_view name) {
  return std::max(read_net_setting(std::format("ipv4/conf/{}/{}", interface, name)).value_or(0),
                  read_net_setting(std::format("ipv4/conf/all/{}", name)).value_or(0));
}

Interface describe_link(rtnl_link* link) {
  const char* const kind = rtnl_link_get_type(link);
  Interface interface{.index = rtnl_link_get_ifindex(link),
                      .name = rtnl_link_get_name(link),
                      .running = (rtnl_link_get_flags(link) & IFF_RUNNING) != 0,
                      .kind = kind != nullptr ? kind : "",
                      .master = rtnl_link_get_master(link)};
  const nl_addr* const mac = rtnl_link_get_addr(link);
  if (rtnl_link_get_arptype(link) == ARPHRD_ETHER && mac != nullptr && nl_addr_get_len(mac) == sizeof(Mac)) {
    interface.mac = Mac::of({static_cast<const std::uint8_t*>(nl_addr_get_binary_addr(mac)), sizeof(Mac)});
  }
  return interface;
}

/// Routes are read one at a time, since a node may have a great many.
bool read_default_routes(std::map<int, Interface>& interfaces, HostNetwork& network) {
  std::map<int, std::uint32_t> best_metric;
  return !Netlink(NETLINK_ROUTE)
              .ask(Request(RTM_GETROUTE, NLM_F_DUMP, bytes_of(rtmsg{})), [&](const Response& response) {
                const auto header = response.header<rtmsg>();
                rtnl_route* parsed = nullptr;
                if (header.rtm_dst_len != 0 || header.rtm_type != RTN_UNICAST ||
                    rtnl_route_parse(response.message(), &parsed) < 0) {
                  return true;
                }
                const NlPtr<rtnl_route> route(parsed, rtnl_route_put);
                for (int hop = 0; hop < rtnl_route_get_nnexthops(parsed); ++hop) {
                  const auto found =
                      interfaces.find(rtnl_route_nh_get_ifindex(rtnl_route_nexthop_n(parsed, hop)));
                  if (found == interfaces.end() ||
                      (header.rtm_family != AF_INET && header.rtm_family != AF_INET6))
                    continue;
                  found->second.has_default_route |= header.rtm_family == AF_INET;
                  if (rtnl_route_get_table(parsed) != RT_TABLE_MAIN) continue;
                  const auto [best, is_first] = best_metric.try_emplace(header.rtm_family);
                  if (!is_first && best->second <= rtnl_route_get_priority(parsed)) continue;
                  best->second = rtnl_route_get_priority(parsed);
                  (header.rtm_family == AF_INET ? network.default_v4 : network.default_v6) = found->first;
                }
                return true;
              });
}

/// The host's end of a pod's cable has no more than a link-local address.
bool is_pod_link(const Interface& interface) {
  return interface.kind == "veth" &&
         std::ranges::all_of(interface.addresses, &Ip::is_link_local, &net::Cidr::address);
}

bool concerns(const Response& notification, const HostNetwork& known) {
  const auto is_used = [&](int index) {
    const auto found = std::ranges::find(known.interfaces, index, &Interface::index);
    return found != known.interfaces.end() && !is_pod_link(*found);
  };
  switch (notification.type()) {
    case RTM_NEWROUTE:
    case RTM_DELROUTE:
      return notification.header<rtmsg>().rtm_dst_len == 0;
    case RTM_NEWLINK:
    case RTM_DELLINK:
      return is_used(notification.header<ifinfomsg>().ifi_index);
    case RTM_NEWADDR:
    case RTM_DELADDR: {
      const auto address = notification.header<ifaddrmsg>();
      return address.ifa_scope != RT_SCOPE_LINK || is_used(static_cast<int>(address.ifa_index));
    }
    default:
      return false;
  }
}

}  // namespace

std::optional<HostNetwork> read_network() {
  const NlPtr<nl_sock> socket = connect_libnl(NETLINK_ROUTE);
  nl_cache* cache = nullptr;
  if (!socket || rtnl_link_alloc_cache(socket.get(), AF_UNSPEC, &cache) < 0) return std::nullopt;
  const NlPtr<nl_cache> links(cache, nl_cache_free);
  if (rtnl_addr_alloc_cache(socket.get(), &cache) < 0) return std::nullopt;
  const NlPtr<nl_cache> addresses(cache, nl_cache_free);

  std::map<int, Interface> found;
  for_each_in<rtnl_link>(links.get(),
                         [&](rtnl_link* link) { found[rtnl_link_get_ifindex(link)] = describe_link(link); });
  for_each_in<rtnl_addr>(addresses.get(), [&](rtnl_addr* address) {
    const std::optional<Ip> own = ip_of(rtnl_addr_get_local(address));
    const auto interface = found.find(rtnl_addr_get_ifindex(address));
    if (!own || interface == found.end()) return;
    // An IPv6 address that is tentative cannot be used yet, and a temporary one will not last.
    if (own->is_v6() && (rtnl_addr_get_flags(address) & (IFA_F_TENTATIVE | IFA_F_TEMPORARY)) != 0) return;
    interface->second.addresses.push_back({*own, static_cast<unsigned>(rtnl_addr_get_prefixlen(address))});
  });
  HostNetwork network;
  if (!read_default_routes(found, network)) return std::nullopt;
  for (Interface& interface : std::views::values(found)) {
    if (!is_pod_link(interface)) {
      interface.strict_rp_filter = ipv4_setting(interface.name, "rp_filter") == 1;
      interface.strict_arp = ipv4_setting(interface.name, "arp_ignore") != 0;
    }
    network.interfaces.push_back(std::move(interface));
  }
  return network;
}

std::map<int, std::uint64_t> count_received_packets(const std::set<int>& interfaces) {
  std::map<int, std::uint64_t> counts;
  const NlPtr<nl_sock> socket = connect_libnl(NETLINK_ROUTE);
  for (const int index : interfaces) {
    rtnl_link* found = nullptr;
    if (!socket || rtnl_link_get_kernel(socket.get(), index, nullptr, &found) < 0) continue;
    counts[index] = rtnl_link_get_stat(NlPtr<rtnl_link>(found, rtnl_link_put).get(), RTNL_LINK_RX_PACKETS);
  }
  return counts;
}

std::optional<std::int64_t> read_net_setting(const std::string& path) {
  std::int64_t value = 0;
  if (std::ifstream("/proc/sys/net/" + path) >> value) return value;
  return std::nullopt;
}

NetworkWatch::NetworkWatch() : socket_(NETLINK_ROUTE) {
  for (const int group :
       {RTNLGRP_LINK, RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV6_IFADDR, RTNLGRP_IPV4_ROUTE, RTNLGRP_IPV6_ROUTE}) {
    if (const auto error = socket_.subscribe(group))
      throw std::system_error(error, "cannot watch the network");
  }
}

bool NetworkWatch::changed(const HostNetwork& known) {
  bool any = false;
  const auto lost = socket_.receive([&](const Response& notification) {
    any |= concerns(notification, known);
    return true;
  });
  return any || lost;
}

}  // namespace lbo::agent
