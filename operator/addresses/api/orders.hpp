#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "informer/object.hpp"
#include "operator/api/names.hpp"
#include "operator/net/ip.hpp"
#include "operator/net/mac.hpp"

/// What the operator tells the agents: one ConfigMap in its own namespace for each load balancer.
namespace lbo::addresses {

using net::Ip;
using net::Mac;

/// The label on those ConfigMaps. Its value is the load balancer's mark.
inline constexpr std::string_view kOrdersLabel = "loadbalance.caicloud.io/agent-orders";
/// A ConfigMap holds 1 MiB, and this many IPv6 addresses fit however they are scattered.
inline constexpr std::int64_t kMostAddresses = 20'000;

/// A peer's state. `Released` is a former candidate, which may still carry connections.
enum class PeerState { Joining, Serving, Leaving, Released };

[[nodiscard]] std::string_view name_of(PeerState state);

/// A node that takes part in a group.
struct Peer {
  std::string node;
  PeerState state = PeerState::Joining;
  /// Where it takes adverts: as its agent last reported, or else the node's address of the group's family.
  std::optional<Ip> address;
  /// Absent until its agent has reported.
  std::optional<Mac> mac;
  /// For a `Released` peer, the generation of the orders that released it. It stays a peer until its report
  /// gives that number back as `drained_in`.
  std::int64_t released_in = 0;

  friend bool operator==(const Peer&, const Peer&) = default;
};

/// Addresses of one family and one segment that have the same candidates, and are elected and moved together.
///
/// To move an address to another group, list it there and add the old group's peers as `Released`, in one
/// write.
struct Group {
  /// Unique in the cluster, and the same for the group's whole life.
  std::string id;
  /// kube-proxy translates these addresses. Otherwise they are `vips`, and `Member::ports` answer.
  bool services = false;
  /// Never empty. The first one names the group in adverts, so keep it first for as long as it is listed.
  std::vector<Ip> addresses;
  /// A name, `default`, or empty for the interface whose subnet holds the addresses.
  std::string interface;
  bool active_active = false;
  /// Strays visit them one after another, so they are few.
  std::vector<Peer> peers;
  /// The nodes that the operator takes for holders.
  std::vector<std::string> holders;
  /// The peer that should take the group over, to spread the addresses.
  std::string move_to;
  /// When `holders` last gained a node, and the `MoveReason`'s name. Agents read neither.
  std::string since;
  std::string reason;

  [[nodiscard]] const Peer* peer(std::string_view node) const;
  friend bool operator==(const Group&, const Group&) = default;
};

/// A port that answers on `vips`, as one node serves it.
struct PortTarget {
  int port = 0;
  /// TCP, UDP or SCTP.
  std::string protocol = "TCP";
  int target_port = 0;
  /// A pod's addresses, or the one that the proxy binds. Empty for the node's own.
  std::vector<Ip> hosts;

  friend bool operator==(const PortTarget&, const PortTarget&) = default;
};

/// How an agent asks the proxy on its node whether it serves.
struct ProxyCheck {
  /// Absent for the node's own address.
  std::optional<Ip> host;
  int port = 0;
  /// `http` or `https`, which pass with a status from 200 to 399; empty to connect and no more.
  std::string scheme;
  std::string path;
  std::vector<std::pair<std::string, std::string>> headers;

  friend auto operator<=>(const ProxyCheck&, const ProxyCheck&) = default;
};

/// What differs between nodes. Every peer has one, and so has a member that is no group's peer.
struct Member {
  std::string node;
  /// The Node's own address, where its end of the tunnel is.
  std::optional<Ip> node_address;
  /// These two describe the pod that runs there, whichever revision it is. They concern `vips` only.
  std::vector<PortTarget> ports;
  std::optional<ProxyCheck> check;

  friend bool operator==(const Member&, const Member&) = default;
};

struct Orders {
  /// The LoadBalancer's `namespace/name`.
  std::string balancer;
  /// Rises with each write.
  std::int64_t generation = 0;
  std::chrono::nanoseconds heartbeat = std::chrono::milliseconds(100);
  /// How long a former holder goes on accepting connections.
  std::chrono::nanoseconds drain_for{};
  /// Announced by BGP, and not by ARP and ND.
  bool bgp = false;
  std::vector<std::string> communities;
  std::vector<Member> members;
  std::vector<Group> groups;
  /// The addresses that another host answers for, as reported. A new holder probes before it announces them.
  std::vector<Ip> conflicts;
  /// The members that have had their share of the addresses. Agents do not read it.
  std::vector<std::string> spread_over;

  /// What cannot be read is left out. Nothing if the text is no JSON object.
  static std::optional<Orders> parse(std::string text);
  [[nodiscard]] std::string serialize() const;

  [[nodiscard]] const Member* member(std::string_view node) const;
  friend bool operator==(const Orders&, const Orders&) = default;
};

/// The ConfigMap.
struct StoredOrders : informer::Object {
  /// Absent if someone has damaged them.
  std::optional<Orders> orders;

  static StoredOrders decode(kube::JsonValue json);
};

[[nodiscard]] std::string orders_name(std::string_view mark);
/// The whole ConfigMap, to apply.
[[nodiscard]] std::string orders_manifest(std::string_view ns, std::string_view mark, const Orders& orders);

/// The VRRP router ID of a group with this first address: its last byte, and 255 for 0. Adverts are told
/// apart by their address, so equal IDs are harmless.
[[nodiscard]] std::uint8_t vrid_of(const Ip& address);

}  // namespace lbo::addresses
