#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "operator/agent/core/attachment.hpp"

/// All that the agent wants of the kernel, with no word of how. Tests route packets by it.
namespace lbo::agent {

/// Never null. An unchanged list keeps its pointer, so comparing states does not cost in the addresses.
using AddressList = std::shared_ptr<const std::vector<Ip>>;

/// Stands for the tunnel's interface, whose index only the kernel knows.
inline constexpr int kTunnelInterface = -1;
/// Every node has this on its end of the tunnel: `rp_filter` passes nothing on an interface with no address,
/// and peers probe for it.
[[nodiscard]] Ip tunnel_address();
/// The MAC of a node's end of the tunnel.
[[nodiscard]] Mac tunnel_mac(const Ip& node_address);

/// The next hop on the tunnel that leads to a node. In IPv4 it needs a route there, which must capture no
/// real address, so it lies in the reserved 240.0.0.0/5. In IPv6 it is link-local.
[[nodiscard]] Ip tunnel_hop(const Ip& node_address, bool v6);

/// FNV-1a, which all nodes and releases compute alike.
[[nodiscard]] std::uint32_t stable_hash(Bytes bytes);
[[nodiscard]] std::uint32_t stable_hash(std::string_view text);

/// One declared port's DNAT.
struct Translation {
  std::string protocol;
  int port = 0;
  Ip host;
  int target_port = 0;
  /// The proxy listens on all of the node's addresses, so the route to the client picks a UDP reply's source.
  bool any_address = false;

  friend bool operator==(const Translation&, const Translation&) = default;
};

struct GroupRules {
  std::uint32_t key = 0;
  bool services = false;
  /// Announced by BGP, so nobody asks for the addresses on the link.
  bool routed = false;
  AddressList addresses;
  Attachment attachment;

  /// Whether clients' new connections to `vips` are taken here.
  bool accepts = false;
  std::vector<Translation> ports;
  /// If not empty, where this node's own new connections go: a peer that is fitter to serve them.
  std::vector<Translation> peer_ports;

  /// Who gets the clients' new connections, with this node's `self` for itself. Empty to keep them all.
  std::vector<Ip> spread;

  /// A stray is a TCP packet of no connection here. A stray from a client goes to the first live peer by
  /// name, and one from a peer goes to the next after this node. Names only rise, so no stray can loop.
  std::vector<Ip> chain;
  /// How many of `chain` come before this node.
  std::size_t position = 0;
  /// Strays go through the tunnel, and not over the segment.
  bool tunnelled = false;
  /// The last node of the chain resets a stray's connection, unless no agent keeps its chain up to date.
  bool resets = true;
  /// All peers, alive or not.
  std::vector<Mac> peer_macs;
  std::vector<Ip> peer_addresses;

  [[nodiscard]] bool is_v6() const { return attachment.self.is_v6(); }
  friend bool operator==(const GroupRules&, const GroupRules&) = default;
};

/// VXLAN between the nodes' own addresses.
struct Tunnel {
  Ip self;
  /// From each next hop in a chain to that peer's node address.
  std::map<Ip, Ip> next_hops;

  friend bool operator==(const Tunnel&, const Tunnel&) = default;
};

struct KernelState {
  /// The operator has spoken, or the agent leaves for good. Otherwise an empty state says only that nothing
  /// is known.
  bool ordered = false;
  std::vector<GroupRules> groups;
  std::optional<Tunnel> tunnel;
  /// Each interface's index with the address that the node sends from there.
  std::vector<std::pair<int, Ip>> sources;

  [[nodiscard]] const GroupRules* find(std::uint32_t key) const;
  friend bool operator==(const KernelState&, const KernelState&) = default;
};

/// The kernel modules that only some features need.
namespace feature {
inline constexpr std::string_view kDup4 = "nft_dup_ipv4";
inline constexpr std::string_view kDup6 = "nft_dup_ipv6";
inline constexpr std::string_view kFib4 = "nft_fib_ipv4";
inline constexpr std::string_view kFib6 = "nft_fib_ipv6";
inline constexpr std::string_view kHash = "nft_hash";
inline constexpr std::string_view kVxlan = "vxlan";
}  // namespace feature

struct KernelResult {
  /// Empty if the state is in place, as far as the features go that are not `missing`.
  std::string error;
  std::set<std::string_view> missing;

  friend bool operator==(const KernelResult&, const KernelResult&) = default;
};

}  // namespace lbo::agent
