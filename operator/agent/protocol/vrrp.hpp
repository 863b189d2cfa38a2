#pragma once

#include <chrono>
#include <expected>
#include <string_view>
#include <variant>
#include <vector>

#include "operator/agent/protocol/packet.hpp"

/// What peers send each other with IP protocol 112.
namespace lbo::agent {

inline constexpr int kVrrpProtocol = 112;
/// Where the checksum is. For IPv6 the kernel writes and checks it.
inline constexpr int kVrrpChecksumOffset = 6;

using Centiseconds = std::chrono::duration<int, std::centi>;

/// The VRRPv3 advertisement of RFC 9568, section 5.
struct Advert {
  std::uint8_t vrid = 0;
  /// 0 resigns.
  std::uint8_t priority = 0;
  Centiseconds interval{};
  std::vector<Ip> addresses;

  friend bool operator==(const Advert&, const Advert&) = default;
};

/// What every agent tells each of its peers, since VRRP's backups are silent. It has a packet type of its
/// own, which a router that follows the RFC discards.
struct Hello {
  struct Group {
    std::uint32_t key = 0;
    Fitness fitness = Fitness::Down;

    friend bool operator==(const Group&, const Group&) = default;
  };

  Mac mac;
  /// The sender has lately received a packet from one of its peers on this link.
  bool hears = false;
  /// The active-active groups that the two share.
  std::vector<Group> groups;

  friend bool operator==(const Hello&, const Hello&) = default;
};

using PeerMessage = std::variant<Advert, Hello>;

/// What an IPv4 packet's checksum covers. RFC 5798 was unclear, and keepalived adds a pseudo-header.
enum class Checksum { Rfc9568, PseudoHeader };

/// Without an IP header.
[[nodiscard]] Packet encode_peer_message(const PeerMessage& message, const Ip& from, const Ip& to,
                                         Checksum checksum);

/// `packet` is as a raw socket gives it: with its header for IPv4, and without for IPv6. Either checksum will
/// do.
[[nodiscard]] std::expected<PeerMessage, std::string_view> decode_peer_message(Bytes packet, const Ip& from,
                                                                               const Ip& to);

}  // namespace lbo::agent
