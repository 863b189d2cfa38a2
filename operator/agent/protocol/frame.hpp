#pragma once

#include <optional>
#include <vector>

#include "operator/agent/protocol/packet.hpp"

/// ARP and neighbor discovery in the same terms.
namespace lbo::agent {

inline constexpr Mac kBroadcast{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

struct NeighborMessage {
  enum class Kind { Request, Reply, Announcement };

  Kind kind = Kind::Request;
  /// The address that is asked for or claimed.
  Ip address;
  /// The sender's.
  Mac mac;
  /// Who sends the request, or gets the reply.
  Ip asker;

  friend bool operator==(const NeighborMessage&, const NeighborMessage&) = default;
};

struct Frame {
  int interface = 0;
  /// `kBroadcast` stands for IPv6's multicast too.
  Mac to;
  NeighborMessage message;
};

/// The link-local IPv6 address that stands for a MAC, and that no interface has.
[[nodiscard]] Ip link_local_of(const Mac& mac);

/// A request to one host. A switch that suppresses ARP and ND answers broadcasts from its cache, even for a
/// dead host, but leaves this alone. It names an asker that no other request does, which marks the reply.
[[nodiscard]] Frame unicast_probe(int interface, const Mac& own, const Mac& to, const Ip& address);
/// Whether a reply or an announcement came from the host that it names, and not perhaps from a switch's
/// cache.
[[nodiscard]] bool is_firsthand(const NeighborMessage& claim, const Mac& own);

/// Without the Ethernet header.
struct EncodedFrame {
  Mac to;
  std::vector<Packet> packets;
};

[[nodiscard]] EncodedFrame encode_frame(const Frame& frame);
[[nodiscard]] std::optional<NeighborMessage> decode_arp_frame(Bytes packet);
/// `packet` starts at the IPv6 header, and `from` is the Ethernet source.
[[nodiscard]] std::optional<NeighborMessage> decode_ipv6_frame(Bytes packet, const Mac& from);

}  // namespace lbo::agent
