#include <gtest/gtest.h>

#include "operator/agent/protocol/frame.hpp"
#include "operator/agent/protocol/neighbor.hpp"
#include "operator/agent/protocol/vrrp.hpp"
#include "tests/unit/agent/support.hpp"

namespace lbo::agent {
namespace {

class AdvertCodec : public testing::Test {
 protected:
  [[nodiscard]] Packet encoded(Checksum checksum) const {
    return encode_peer_message(advert, from, to, checksum);
  }
  [[nodiscard]] auto decoded(const Packet& message) const {
    Packet packet(20, 0x45);
    packet.append_range(message);
    return decode_peer_message(packet, from, to);
  }

  Ip from = ip("198.51.100.11");
  Ip to = ip("198.51.100.12");
  Advert advert{200, 194, Centiseconds(10), {ip("198.51.100.200")}};
};

TEST_F(AdvertCodec, HasTheLayoutAndChecksumOfTheRfc) {
  EXPECT_EQ(encoded(Checksum::Rfc9568), (Packet{0x31, 200, 194, 1, 0, 10, 0xe1, 0x2f, 198, 51, 100, 200}));
}

TEST_F(AdvertCodec, TakesEitherChecksumAndNoOther) {
  EXPECT_NE(encoded(Checksum::Rfc9568), encoded(Checksum::PseudoHeader));
  for (const Checksum checksum : {Checksum::Rfc9568, Checksum::PseudoHeader}) {
    Packet message = encoded(checksum);
    EXPECT_EQ(decoded(message), PeerMessage(advert));
    ++message[2];
    EXPECT_EQ(decoded(message).error(), "its checksum is wrong");
  }
}

TEST_F(AdvertCodec, RefusesWhatIsCutShortOrOfAnotherVersion) {
  Packet message = encoded(Checksum::Rfc9568);
  for (auto end = message.begin(); end != message.end(); ++end) EXPECT_FALSE(decoded({message.begin(), end}));
  message[0] = 0x21;
  EXPECT_EQ(decoded(message).error(), "it is not an advert of VRRP version 3");
  advert.interval = {};
  EXPECT_EQ(decoded(encoded(Checksum::Rfc9568)).error(), "its interval is 0");
}

TEST_F(AdvertCodec, AHelloHasATypeThatVrrpDoesNotUse) {
  const PeerMessage hello = Hello{mac(7), true, {{0x01020304, Fitness::Leaving}}};
  const Packet message = encode_peer_message(hello, from, to, Checksum::Rfc9568);
  EXPECT_EQ(message[0], 0x3f);
  EXPECT_EQ(decoded(message), hello);
}

TEST(NeighborCodec, OnlyTheReplyToAUnicastProbeIsFirsthand) {
  for (const Ip& address : {ip("198.51.100.200"), ip("2001:db8::f00")}) {
    const auto sent = [&](const Frame& frame) {
      const Packet packet = encode_frame(frame).packets.at(0);
      return (address.is_v6() ? decode_ipv6_frame(packet, frame.message.mac) : decode_arp_frame(packet))
          .value();
    };
    const NeighborMessage probe = sent(unicast_probe(2, mac(1), mac(2), address));
    const auto reply_for = [&](const Ip& asker) {
      return sent({2, mac(1), {NeighborMessage::Kind::Reply, address, mac(2), asker}});
    };
    EXPECT_TRUE(is_firsthand(reply_for(probe.asker), mac(1)));
    EXPECT_FALSE(is_firsthand(reply_for(address.next()), mac(1)));
  }
}

TEST(NeighborCodec, AnAdvertisementOverridesWhatAClientHasCached) {
  const Packet packet = Discovery{.advertisement = true, .target = ip("2001:db8::1"), .mac = mac(7)}.encode();
  EXPECT_EQ(packet[4], 0x20);
  EXPECT_EQ(Packet(packet.begin() + 24, packet.end()), (Packet{2, 1, 2, 0, 0, 0, 1, 7}));
  EXPECT_EQ(solicited_node_group(ip("2001:db8::1234:5678")), ip("ff02::1:ff34:5678"));
}

TEST(NeighborCodec, RefusesAnOptionOfNoLength) {
  Packet packet = Discovery{.target = ip("2001:db8::1"), .mac = mac(7)}.encode();
  packet[25] = 0;
  EXPECT_FALSE(Discovery::decode(packet));
}

}  // namespace
}  // namespace lbo::agent
