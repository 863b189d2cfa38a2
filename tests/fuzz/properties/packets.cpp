#include "operator/agent/protocol/frame.hpp"
#include "operator/agent/protocol/neighbor.hpp"
#include "operator/agent/protocol/router.hpp"
#include "operator/agent/protocol/vrrp.hpp"
#include "tests/fuzz/properties/properties.hpp"

namespace lbo::properties {
namespace {

using agent::Ip;

bool check_peer_message(const agent::Packet& packet, const Ip& from, const Ip& to) {
  const auto message = agent::decode_peer_message(packet, from, to);
  if (!message) return refused(std::string(message.error()));
  for (const auto checksum : {agent::Checksum::Rfc9568, agent::Checksum::PseudoHeader}) {
    agent::Packet again(from.is_v6() ? 0 : 20, 0x45);
    again.append_range(agent::encode_peer_message(*message, from, to, checksum));
    require(agent::decode_peer_message(again, from, to) == *message,
            "a peer's message survives a round trip");
  }

  const auto* const advert = std::get_if<agent::Advert>(&*message);
  if (advert == nullptr) return true;
  require(!advert->addresses.empty(), "an advert has an address");
  const agent::Instant now{std::chrono::hours(1)};
  agent::Router router(to, {}, now);
  router.on_advert(from, advert->priority, advert->interval, now);
  require(router.deadline() > now && router.deadline() < now + std::chrono::minutes(3),
          "no advert makes a backup spin or wait for ever");
  return true;
}

template <class Message>
bool check_neighbor_message(const agent::Packet& packet) {
  const auto message = Message::decode(packet);
  require(!message || Message::decode(message->encode()) == message, "a message survives a round trip");
  return message.has_value();
}

}  // namespace

bool check_vrrp(std::string_view input) {
  const agent::Packet packet(input.begin(), input.end());
  const bool v4 = check_peer_message(packet, *Ip::parse("198.51.100.11"), *Ip::parse("198.51.100.12"));
  const bool v6 = check_peer_message(packet, *Ip::parse("2001:db8::11"), *Ip::parse("2001:db8::12"));
  return v4 || v6;
}

bool check_neighbor(std::string_view input) {
  const agent::Packet packet(input.begin(), input.end());
  const auto frame = agent::decode_ipv6_frame(packet, {});
  require(!frame || frame->address.is_v6(), "neighbor discovery is about an IPv6 address");
  return frame || check_neighbor_message<agent::Arp>(packet) ||
         check_neighbor_message<agent::Discovery>(packet);
}

}  // namespace lbo::properties
