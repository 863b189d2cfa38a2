#pragma once

#include <optional>

#include "operator/agent/protocol/packet.hpp"

/// ARP (RFC 826 and 5227) and IPv6 neighbor discovery (RFC 4861), as far as holding an address needs them.
namespace lbo::agent {

struct Arp {
  bool reply = false;
  Mac sender_mac;
  Ip sender;
  Mac target_mac;
  Ip target;

  /// Both are without the Ethernet header.
  static std::optional<Arp> decode(Bytes packet);
  [[nodiscard]] Packet encode() const;

  friend bool operator==(const Arp&, const Arp&) = default;
};

inline constexpr std::uint8_t kNeighborSolicitation = 135;
inline constexpr std::uint8_t kNeighborAdvertisement = 136;

struct Discovery {
  /// Else a solicitation. An advertisement is always sent with the Override flag.
  bool advertisement = false;
  bool solicited = false;
  Ip target;
  /// The sender's in a solicitation, and the target's in an advertisement.
  std::optional<Mac> mac;

  /// Both start at the ICMPv6 header, and leave out the checksum.
  static std::optional<Discovery> decode(Bytes packet);
  [[nodiscard]] Packet encode() const;

  friend bool operator==(const Discovery&, const Discovery&) = default;
};

/// The multicast group in which an IPv6 address is asked for.
[[nodiscard]] Ip solicited_node_group(const Ip& address);

}  // namespace lbo::agent
