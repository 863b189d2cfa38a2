#include "operator/agent/protocol/frame.hpp"

#include <algorithm>
#include <array>

#include "operator/agent/protocol/neighbor.hpp"

namespace lbo::agent {
namespace {

using Kind = NeighborMessage::Kind;

constexpr std::size_t kIpv6Header = 40;
constexpr std::uint8_t kIcmpv6 = 58;
constexpr std::size_t kIcmpChecksumOffset = 2;
constexpr std::array<std::uint8_t, 16> kAllNodes{0xff, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};

Ip probe_asker(bool v6, const Mac& own) {
  return v6 ? link_local_of(own) : Ip::unspecified(false);
}

EncodedFrame encode_arp(const Frame& frame) {
  const auto& [kind, address, mac, asker] = frame.message;
  if (kind == Kind::Request) return {frame.to, {Arp{false, mac, asker, {}, address}.encode()}};
  if (kind == Kind::Reply) return {frame.to, {Arp{true, mac, address, frame.to, asker}.encode()}};
  // Some devices heed only a request, and some only a reply.
  return {frame.to,
          {Arp{false, mac, address, {}, address}.encode(), Arp{true, mac, address, mac, address}.encode()}};
}

EncodedFrame encode_discovery(const Frame& frame) {
  const auto& [kind, address, mac, asker] = frame.message;
  // A host that checks whether it may take the address has none to be answered at (RFC 4861, section 7.2.4).
  const bool solicited = kind == Kind::Reply && !asker.is_unspecified();
  const Ip from = kind == Kind::Request ? asker : address;
  Ip to = solicited ? asker : Ip(kAllNodes);
  if (kind == Kind::Request) to = frame.to == kBroadcast ? solicited_node_group(address) : address;

  Packet body = Discovery{kind != Kind::Request, solicited, address, mac}.encode();
  put_checksum(body, kIcmpChecksumOffset, checksum_of(body, from, to, kIcmpv6));
  Packet packet{0x60, 0, 0, 0, 0, static_cast<std::uint8_t>(body.size()), kIcmpv6, kOnLinkHops};
  for (const Bytes part : {from.bytes(), to.bytes(), Bytes(body)}) packet.append_range(part);

  Mac multicast{{0x33, 0x33}};
  std::ranges::copy(to.bytes().last(4), multicast.bytes.begin() + 2);
  return {to.bytes().front() == 0xff ? multicast : frame.to, {std::move(packet)}};
}

}  // namespace

Ip link_local_of(const Mac& mac) {
  std::array<std::uint8_t, 16> bytes{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0x70};
  std::ranges::copy(mac.bytes, bytes.end() - sizeof(Mac));
  return Ip(bytes);
}

Frame unicast_probe(int interface, const Mac& own, const Mac& to, const Ip& address) {
  return {interface, to, {Kind::Request, address, own, probe_asker(address.is_v6(), own)}};
}

bool is_firsthand(const NeighborMessage& claim, const Mac& own) {
  return claim.kind == Kind::Announcement || claim.asker == probe_asker(claim.address.is_v6(), own);
}

EncodedFrame encode_frame(const Frame& frame) {
  return frame.message.address.is_v6() ? encode_discovery(frame) : encode_arp(frame);
}

std::optional<NeighborMessage> decode_arp_frame(Bytes packet) {
  return Arp::decode(packet).transform([](const Arp& arp) -> NeighborMessage {
    if (arp.sender == arp.target) return {Kind::Announcement, arp.sender, arp.sender_mac};
    if (arp.reply) return {Kind::Reply, arp.sender, arp.sender_mac, arp.target};
    return {Kind::Request, arp.target, arp.sender_mac, arp.sender};
  });
}

std::optional<NeighborMessage> decode_ipv6_frame(Bytes packet, const Mac& from) {
  if (packet.size() < kIpv6Header || packet[6] != kIcmpv6 || packet[7] != kOnLinkHops) return std::nullopt;
  const std::size_t size = packet[4] << 8 | packet[5];
  if (packet.size() < kIpv6Header + size) return std::nullopt;
  const Ip source(packet.subspan(8, 16));
  const Ip destination(packet.subspan(24, 16));
  const Bytes body = packet.subspan(kIpv6Header, size);
  if (checksum_of(body, source, destination, kIcmpv6) != 0) return std::nullopt;
  return Discovery::decode(body).transform([&](const Discovery& message) -> NeighborMessage {
    const Mac mac = message.mac.value_or(from);
    if (!message.advertisement) return {Kind::Request, message.target, mac, source};
    if (message.solicited) return {Kind::Reply, message.target, mac, destination};
    return {Kind::Announcement, message.target, mac};
  });
}

}  // namespace lbo::agent
