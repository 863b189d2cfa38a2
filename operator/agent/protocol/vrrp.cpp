#include "operator/agent/protocol/vrrp.hpp"

#include <utility>

#include <boost/endian/conversion.hpp>

namespace lbo::agent {
namespace {

constexpr std::uint8_t kVersion3Advert = 0x31;
constexpr std::uint8_t kVersion3Hello = 0x3f;
constexpr std::size_t kVrrpHeader = 8;
constexpr std::size_t kHelloHeader = kVrrpHeader + sizeof(Mac);
/// The key, the fitness and a byte of padding.
constexpr std::size_t kHelloGroupSize = 6;
constexpr std::size_t kShortestIpv4Header = 20;

Packet encode_body(const Advert& advert) {
  Packet packet{kVersion3Advert,
                advert.vrid,
                advert.priority,
                static_cast<std::uint8_t>(advert.addresses.size()),
                static_cast<std::uint8_t>(advert.interval.count() >> 8 & 0x0f),
                static_cast<std::uint8_t>(advert.interval.count()),
                0,
                0};
  for (const Ip& address : advert.addresses) packet.append_range(address.bytes());
  return packet;
}

Packet encode_body(const Hello& hello) {
  Packet packet{kVersion3Hello, 0, static_cast<std::uint8_t>(hello.hears), 0, 0, 0, 0, 0};
  packet.append_range(hello.mac.bytes);
  for (const Hello::Group& group : hello.groups) {
    std::array<std::uint8_t, kHelloGroupSize> entry{0, 0, 0, 0, static_cast<std::uint8_t>(group.fitness)};
    boost::endian::store_big_u32(entry.data(), group.key);
    packet.append_range(entry);
  }
  return packet;
}

std::expected<PeerMessage, std::string_view> decode_advert(Bytes packet, std::size_t width) {
  if (packet[3] == 0 || packet.size() != kVrrpHeader + packet[3] * width) {
    return std::unexpected("its count of addresses is wrong");
  }
  Advert advert{.vrid = packet[1],
                .priority = packet[2],
                .interval = Centiseconds((packet[4] & 0x0f) << 8 | packet[5])};
  if (advert.interval == Centiseconds::zero()) return std::unexpected("its interval is 0");
  for (std::size_t at = kVrrpHeader; at < packet.size(); at += width) {
    advert.addresses.emplace_back(packet.subspan(at, width));
  }
  return advert;
}

std::expected<PeerMessage, std::string_view> decode_hello(Bytes packet) {
  if (packet.size() < kHelloHeader || (packet.size() - kHelloHeader) % kHelloGroupSize != 0) {
    return std::unexpected("its length is wrong");
  }
  Hello hello{.mac = Mac::of(packet.subspan(kVrrpHeader)), .hears = (packet[2] & 1) != 0};
  for (std::size_t at = kHelloHeader; at < packet.size(); at += kHelloGroupSize) {
    hello.groups.push_back(
        {boost::endian::load_big_u32(&packet[at]), static_cast<Fitness>(packet[at + 4] & 3)});
  }
  return hello;
}

}  // namespace

Packet encode_peer_message(const PeerMessage& message, const Ip& from, const Ip& to, Checksum checksum) {
  Packet packet = std::visit([](const auto& body) { return encode_body(body); }, message);
  if (from.is_v6()) return packet;
  put_checksum(
      packet, kVrrpChecksumOffset,
      checksum == Checksum::Rfc9568 ? checksum_of(packet) : checksum_of(packet, from, to, kVrrpProtocol));
  return packet;
}

std::expected<PeerMessage, std::string_view> decode_peer_message(Bytes packet, const Ip& from, const Ip& to) {
  if (!from.is_v6()) {
    const std::size_t header = packet.empty() ? 0 : std::size_t{packet[0] & 0x0fU} * 4;
    if (header < kShortestIpv4Header || header > packet.size()) return std::unexpected("it has no IP header");
    packet = packet.subspan(header);
  }
  if (packet.size() < kVrrpHeader) return std::unexpected("it is too short");
  if (packet[0] != kVersion3Advert && packet[0] != kVersion3Hello) {
    return std::unexpected("it is not an advert of VRRP version 3");
  }
  if (!from.is_v6() && checksum_of(packet) != 0 && checksum_of(packet, from, to, kVrrpProtocol) != 0) {
    return std::unexpected("its checksum is wrong");
  }
  return packet[0] == kVersion3Hello ? decode_hello(packet) : decode_advert(packet, from.bytes().size());
}

}  // namespace lbo::agent
