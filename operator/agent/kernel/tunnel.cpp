#include "operator/agent/kernel/tunnel.hpp"

#include <algorithm>
#include <ranges>

#include <net/if.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/inet.h>
#include <netlink/route/link/vxlan.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>

namespace lbo::agent {
namespace {

constexpr const char* kTunnelName = "lb-operator";
constexpr std::uint32_t kVni = 112;
/// Above any client's packets. The outer packet is fragmented instead, which needs no ICMP to reach the
/// client.
constexpr unsigned kTunnelMtu = 9216;
/// IPV4_DEVCONF_RP_FILTER and its loose mode: a reply to the client leaves by another interface.
constexpr unsigned kRpFilter = 8;
constexpr std::uint32_t kLoose = 2;

NlPtr<rtnl_link> find_tunnel(nl_sock* socket) {
  rtnl_link* found = nullptr;
  if (socket != nullptr) rtnl_link_get_kernel(socket, 0, kTunnelName, &found);
  NlPtr<rtnl_link> link(found, rtnl_link_put);
  // Another kind of interface by that name is someone else's.
  if (link && rtnl_link_is_vxlan(link.get()) == 0) link.reset();
  return link;
}

bool ends_at(rtnl_link* link, const Ip& self, int port) {
  nl_addr* local = nullptr;
  std::uint32_t found_port = 0;
  rtnl_link_vxlan_get_local(link, &local);
  rtnl_link_vxlan_get_port(link, &found_port);
  return ip_of(NlPtr<nl_addr>(local, nl_addr_put).get()) == self && std::cmp_equal(found_port, port);
}

bool create_tunnel(nl_sock* socket, const Ip& self, int port) {
  const NlPtr<rtnl_link> link(rtnl_link_vxlan_alloc(), rtnl_link_put);
  rtnl_link_set_name(link.get(), kTunnelName);
  rtnl_link_set_mtu(link.get(), kTunnelMtu);
  rtnl_link_set_addr(link.get(), to_nl_address(AF_LLC, tunnel_mac(self).bytes).get());
  rtnl_link_vxlan_set_id(link.get(), kVni);
  rtnl_link_vxlan_set_local(link.get(), to_nl_address(self.family(), self.bytes()).get());
  rtnl_link_vxlan_set_port(link.get(), static_cast<std::uint32_t>(port));
  rtnl_link_vxlan_disable_learning(link.get());
  return rtnl_link_add(socket, link.get(), NLM_F_CREATE | NLM_F_EXCL) == 0;
}

bool bring_up(nl_sock* socket, int index) {
  const NlPtr<rtnl_addr> address(rtnl_addr_alloc(), rtnl_addr_put);
  rtnl_addr_set_ifindex(address.get(), index);
  rtnl_addr_set_local(address.get(), to_nl_address(AF_INET, tunnel_address().bytes()).get());
  rtnl_addr_set_scope(address.get(), RT_SCOPE_LINK);

  const NlPtr<rtnl_link> link(rtnl_link_alloc(), rtnl_link_put);
  const NlPtr<rtnl_link> changes(rtnl_link_alloc(), rtnl_link_put);
  rtnl_link_set_ifindex(link.get(), index);
  rtnl_link_inet_set_conf(changes.get(), kRpFilter, kLoose);
  rtnl_link_set_flags(changes.get(), IFF_UP);
  return rtnl_addr_add(socket, address.get(), NLM_F_REPLACE) == 0 &&
         rtnl_link_change(socket, link.get(), changes.get(), 0) == 0;
}

/// From `address` to the MAC of the peer at `node_address`; or as a forwarding entry, the other way round.
NlPtr<rtnl_neigh> tunnel_entry(int index, const Ip& address, const Ip& node_address, bool forwarding) {
  NlPtr<rtnl_neigh> entry(rtnl_neigh_alloc(), rtnl_neigh_put);
  rtnl_neigh_set_ifindex(entry.get(), index);
  rtnl_neigh_set_dst(entry.get(), to_nl_address(address.family(), address.bytes()).get());
  rtnl_neigh_set_lladdr(entry.get(), to_nl_address(AF_LLC, tunnel_mac(node_address).bytes).get());
  rtnl_neigh_set_state(entry.get(), NUD_PERMANENT);
  if (forwarding) {
    rtnl_neigh_set_family(entry.get(), AF_BRIDGE);
    rtnl_neigh_set_flags(entry.get(), NTF_SELF);
  }
  return entry;
}

/// With no route to its gateway, `dup` would look for the packet's own destination on the tunnel.
NlPtr<rtnl_route> route_to_hop(int index, const Ip& hop) {
  NlPtr<rtnl_route> route(rtnl_route_alloc(), rtnl_route_put);
  rtnl_route_set_dst(route.get(), to_nl_address(hop.family(), hop.bytes()).get());
  rtnl_route_set_scope(route.get(), RT_SCOPE_LINK);
  rtnl_nexthop* const link = rtnl_route_nh_alloc();
  rtnl_route_nh_set_ifindex(link, index);
  rtnl_route_add_nexthop(route.get(), link);
  return route;
}

}  // namespace

bool TunnelDevice::prepare(const Ip& self) {
  if (self_ == self) return true;
  forget();
  const NlPtr<nl_sock> socket = connect_libnl(NETLINK_ROUTE);
  NlPtr<rtnl_link> link = find_tunnel(socket.get());
  if (link && !ends_at(link.get(), self, port_)) rtnl_link_delete(socket.get(), link.get());
  if (socket && create_tunnel(socket.get(), self, port_)) link = find_tunnel(socket.get());
  if (!link || !ends_at(link.get(), self, port_)) return false;
  index_ = rtnl_link_get_ifindex(link.get());
  self_ = self;
  return true;
}

bool TunnelDevice::connect(const std::map<Ip, Ip>& next_hops) {
  if (next_hops_ == next_hops) return true;
  const NlPtr<nl_sock> socket = connect_libnl(NETLINK_ROUTE);
  if (!socket || (!next_hops_ && !bring_up(socket.get(), index_))) return false;
  for (const auto& [hop, node] : next_hops_.value_or(std::map<Ip, Ip>())) {
    if (next_hops.contains(hop)) continue;
    rtnl_neigh_delete(socket.get(), tunnel_entry(index_, hop, node, false).get(), 0);
    if (!hop.is_v6()) rtnl_route_delete(socket.get(), route_to_hop(index_, hop).get(), 0);
    if (!std::ranges::contains(std::views::values(next_hops), node)) {
      rtnl_neigh_delete(socket.get(), tunnel_entry(index_, node, node, true).get(), 0);
    }
  }
  const auto add = [&](const NlPtr<rtnl_neigh>& entry) {
    return rtnl_neigh_add(socket.get(), entry.get(), NLM_F_CREATE | NLM_F_REPLACE) == 0;
  };
  const bool added = std::ranges::all_of(next_hops, [&](const auto& entry) {
    const auto& [hop, node] = entry;
    return add(tunnel_entry(index_, node, node, true)) && add(tunnel_entry(index_, hop, node, false)) &&
           (hop.is_v6() || rtnl_route_add(socket.get(), route_to_hop(index_, hop).get(), NLM_F_REPLACE) == 0);
  });
  if (added) next_hops_ = next_hops;
  return added;
}

void TunnelDevice::remove() {
  forget();
  if (if_nametoindex(kTunnelName) == 0) return;
  const NlPtr<nl_sock> socket = connect_libnl(NETLINK_ROUTE);
  if (const NlPtr<rtnl_link> link = find_tunnel(socket.get())) rtnl_link_delete(socket.get(), link.get());
}

bool TunnelDevice::intact() const {
  if (!next_hops_) return true;
  const NlPtr<rtnl_link> link = find_tunnel(connect_libnl(NETLINK_ROUTE).get());
  return link && rtnl_link_get_ifindex(link.get()) == index_ &&
         (rtnl_link_get_flags(link.get()) & IFF_UP) != 0;
}

void TunnelDevice::forget() {
  index_ = 0;
  self_.reset();
  next_hops_.reset();
}

}  // namespace lbo::agent
