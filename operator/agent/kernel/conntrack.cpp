#include "operator/agent/kernel/conntrack.hpp"

#include <ranges>
#include <set>

#include <netinet/in.h>
// After glibc's header, so that the kernel's leave out what both define.
#include <linux/netfilter/nf_conntrack_tcp.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>
#include <netlink/netfilter/ct.h>

#include "operator/agent/kernel/netlink.hpp"

namespace lbo::agent {

std::map<std::uint32_t, bool> sweep_connections(const std::map<std::uint32_t, AddressList>& groups) {
  std::map<std::uint32_t, bool> open;
  std::map<Ip, std::uint32_t> group_of;
  std::set<std::uint8_t> families;
  for (const auto& [key, addresses] : groups) {
    open[key] = false;
    for (const Ip& address : *addresses) group_of[address] = key;
    if (!addresses->empty()) families.insert(addresses->front().family());
  }

  const NlPtr<nl_sock> deleter = connect_libnl(NETLINK_NETFILTER);
  const auto visit = [&](const Response& response) {
    nfnl_ct* parsed = nullptr;
    if (nfnlmsg_ct_parse(response.message(), &parsed) < 0) return true;
    const NlPtr<nfnl_ct> entry(parsed, nfnl_ct_put);
    const auto group = group_of.find(ip_of(nfnl_ct_get_dst(parsed, 0)).value_or(Ip()));
    if (group == group_of.end() || nfnl_ct_get_proto(parsed) != IPPROTO_TCP) return true;
    const std::uint8_t state = nfnl_ct_get_tcp_state(parsed);
    if (state == TCP_CONNTRACK_TIME_WAIT || state == TCP_CONNTRACK_CLOSE) {
      if (deleter) nfnl_ct_del(deleter.get(), parsed, 0);
    } else if (state != TCP_CONNTRACK_SYN_SENT) {
      open[group->second] = true;
    }
    return true;
  };
  for (const std::uint8_t family : families) {
    const Request dump(NFNL_SUBSYS_CTNETLINK << 8 | IPCTNL_MSG_CT_GET, NLM_F_DUMP,
                       bytes_of(nfgenmsg{.nfgen_family = family}));
    if (!Netlink(NETLINK_NETFILTER).ask(dump, visit)) continue;
    for (bool& unknown : std::views::values(open)) unknown = true;
  }
  return open;
}

}  // namespace lbo::agent
