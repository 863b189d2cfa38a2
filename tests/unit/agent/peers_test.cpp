#include "operator/agent/core/peers.hpp"

#include <gtest/gtest.h>

#include "tests/unit/agent/support.hpp"

namespace lbo::agent {
namespace {

using namespace std::chrono_literals;

/// A Layer 2 channel with group 1, and a routed one with group 2.
std::map<Channel, PeerMonitor::Watch> both_channels(const Ip& self, const Ip& peer) {
  return {{{2, self, peer, false}, {.heartbeat = 100ms, .mac = mac(1), .groups = {{1, Fitness::Leaving}}}},
          {{0, self, peer, true}, {.heartbeat = 100ms, .mac = mac(1), .groups = {{2, Fitness::Serving}}}}};
}

TEST(PeerMonitor, AHelloOnOneChannelHidesNoGroupOfAnotherBetweenTheSameAddresses) {
  const Instant now(1h);
  const auto watches = both_channels(ip("192.0.2.2"), ip("192.0.2.1"));
  PeerMonitor sender;
  PeerMonitor receiver;
  Effects effects;
  sender.set(both_channels(ip("192.0.2.1"), ip("192.0.2.2")), now, effects);
  receiver.set(watches, now, effects);
  sender.on_deadline(now, effects);
  ASSERT_EQ(effects.packets.size(), 2U);
  for (const PeerPacket& packet : effects.packets) {
    for (const auto& [channel, watch] : watches) {
      receiver.on_message(channel, packet.message, now);
      EXPECT_EQ(receiver.status(channel).fitness_for(watch.groups[0].key), watch.groups[0].fitness);
    }
  }
}

}  // namespace
}  // namespace lbo::agent
