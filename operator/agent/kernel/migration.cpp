#include "operator/agent/kernel/migration.hpp"

#include <algorithm>

#include <netlink/route/route.h>

#include "operator/agent/protocol/vrrp.hpp"

namespace lbo::agent {

void remove_local_routes(nft::Ruleset& ruleset) {
  // The routes go first: without the tables, the kernel would answer ARP for them.
  std::vector<NlPtr<rtnl_route>> routes;
  std::ignore = Netlink(NETLINK_ROUTE)
                    .ask(Request(RTM_GETROUTE, NLM_F_DUMP, bytes_of(rtmsg{})), [&](const Response& response) {
                      const auto header = response.header<rtmsg>();
                      rtnl_route* route = nullptr;
                      if (header.rtm_protocol == kVrrpProtocol && header.rtm_table == RT_TABLE_LOCAL &&
                          header.rtm_type == RTN_LOCAL && rtnl_route_parse(response.message(), &route) == 0) {
                        routes.emplace_back(route, rtnl_route_put);
                      }
                      return true;
                    });
  const NlPtr<nl_sock> socket = connect_libnl(NETLINK_ROUTE);
  if (!socket) return;
  for (const auto& route : routes) rtnl_route_delete(socket.get(), route.get(), 0);

  constexpr std::string_view kPrefix = "lb-operator-";
  for (const auto& [family, name] : ruleset.tables()) {
    if (!name.starts_with(kPrefix)) continue;
    std::string address = name.substr(kPrefix.size());
    std::ranges::replace(address, '_', ':');
    if (Ip::parse(address)) std::ignore = ruleset.change(nullptr, {family, name});
  }
}

}  // namespace lbo::agent
