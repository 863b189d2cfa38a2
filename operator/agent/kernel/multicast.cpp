#include "operator/agent/kernel/multicast.hpp"

#include <algorithm>
#include <set>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "operator/agent/protocol/neighbor.hpp"

namespace lbo::agent {
namespace {

/// The smallest default of net.core.optmem_max has room for so many.
constexpr int kGroupsPerSocket = 256;

bool change_membership(int descriptor, int option, const std::pair<int, Ip>& group) {
  const ipv6_mreq request{from_bytes<in6_addr>(group.second.bytes()), static_cast<unsigned>(group.first)};
  return setsockopt(descriptor, IPPROTO_IPV6, option, &request, sizeof(request)) == 0;
}

}  // namespace

SolicitedNodeGroups::~SolicitedNodeGroups() {
  for (const Socket& one : sockets_) close(one.descriptor);
}

void SolicitedNodeGroups::set(const KernelState& state) {
  std::set<std::pair<int, Ip>> wanted;
  for (const GroupRules& group : state.groups) {
    if (!group.is_v6() || group.routed) continue;
    for (const Ip& address : *group.addresses)
      wanted.emplace(group.attachment.interface, solicited_node_group(address));
  }
  std::erase_if(joined_, [&](const auto& entry) {
    if (wanted.erase(entry.first) > 0) return false;
    change_membership(entry.second->descriptor, IPV6_LEAVE_GROUP, entry.first);
    --entry.second->joined;
    return true;
  });
  for (const auto& group : wanted) {
    const auto roomy =
        std::ranges::find_if(sockets_, [](const Socket& one) { return one.joined < kGroupsPerSocket; });
    Socket& chosen = roomy != sockets_.end()
                         ? *roomy
                         : sockets_.emplace_back(socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    // A group that cannot be joined is tried again with the next change.
    if (!change_membership(chosen.descriptor, IPV6_JOIN_GROUP, group)) continue;
    ++chosen.joined;
    joined_[group] = &chosen;
  }
}

}  // namespace lbo::agent
