#include <gmock/gmock.h>

#include "tests/unit/agent/client.hpp"

namespace lbo::agent {
namespace {

using namespace std::chrono_literals;
using addresses::PeerState;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

/// Two nodes, of which `first` holds the address and has one connection.
class LifeCycle : public testing::Test {
 protected:
  void SetUp() override {
    site.run_for(1600ms);
    first = site.client_cache.at(site.vip());
    second = 1 - first;
    ASSERT_EQ(client.connect(site.vip()), Fate::Served);
  }

  void expect_connection(Fate fate) { EXPECT_THAT(client.send_all(), ElementsAre(Pair(fate, 1))); }
  bool exits_within(std::size_t n, Duration limit) {
    return site.run_until([&] { return !site.nodes[n].agent; }, limit);
  }

  Site site{{.nodes = 2}};
  SiteClient client{site};
  std::size_t first = 0;
  std::size_t second = 0;
};

TEST_F(LifeCycle, AReplacedAgentHandsOverAndLeavesItsRulesToTheNext) {
  site.stop(first, StopReason::NodeSelected);
  ASSERT_TRUE(exits_within(first, 200ms));
  EXPECT_EQ(site.nodes[first].departed, Departure::Replaced);
  site.run_for(30ms);
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(second));
  site.run_for(3s);
  expect_connection(Fate::Served);
  EXPECT_FALSE(site.nodes[first].kernel->groups.at(0).resets) << "its chain may be out of date";

  site.start(first);
  EXPECT_TRUE(site.nodes[first].agent->unready());
  site.run_for(1s);
  EXPECT_FALSE(site.nodes[first].agent->unready());
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(second));
  expect_connection(Fate::Served);
}

TEST_F(LifeCycle, AReleasedNodeWaitsForItsConnectionsThroughADenialAndLeavesNothing) {
  site.set_state(first, PeerState::Released);
  site.stop(first, StopReason::Denied);
  site.run_for(2s);
  site.nodes[first].stop_answer = StopReason::NodeUnselected;
  site.run_for(2s);
  site.nodes[first].stop_answer = StopReason::Denied;
  EXPECT_FALSE(exits_within(first, 3s));
  expect_connection(Fate::Served);
  EXPECT_TRUE(site.nodes[first].report->groups.at(0).draining);

  client.close_all();
  ASSERT_TRUE(exits_within(first, 4s));
  EXPECT_EQ(site.nodes[first].departed, Departure::Released);
  EXPECT_THAT(site.nodes[first].kernel->groups, IsEmpty());
}

TEST_F(LifeCycle, AReleasedHolderStaysUntilItsSuccessorsAgentRuns) {
  site.kill(second);
  site.run_for(1200ms);
  site.set_state(first, PeerState::Released);
  site.stop(first, StopReason::NodeUnselected);
  site.run_for(4s);
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(first));
  site.start(second);
  site.run_for(1s);
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(second));
  expect_connection(Fate::Served);
}

TEST_F(LifeCycle, AnUninstallRemovesEverythingAtOnce) {
  for (const std::size_t n : {first, second}) site.stop(n, StopReason::Deleted);
  for (const std::size_t n : {first, second}) {
    ASSERT_TRUE(exits_within(n, 1200ms));
    EXPECT_EQ(*site.nodes[n].kernel, KernelState{.ordered = true});
  }
}

TEST_F(LifeCycle, AFormerHolderThatIsPoweredOffHasItsConnectionsResetWithinASecond) {
  site.set_state(first, PeerState::Leaving);
  site.run_for(500ms);
  expect_connection(Fate::Served);
  site.power_off(first);
  expect_connection(Fate::Lost);
  site.run_for(1s);
  expect_connection(Fate::Reset);
}

TEST_F(LifeCycle, AFormerHolderWhoseProxyDiedSendsItsOwnClientsToTheHolder) {
  site.set_proxy(first, false);
  site.run_for(200ms);
  const GroupRules& rules = site.nodes[first].kernel->groups.at(0);
  EXPECT_FALSE(rules.accepts);
  ASSERT_EQ(rules.peer_ports.size(), 1U);
  EXPECT_EQ(rules.peer_ports[0].host, site.nodes[second].self);
}

TEST(Departing, OnlyADenialThatLastsIsAnUninstall) {
  const Instant start{1h};
  DepartureJudge judge;
  judge.on_answer(StopReason::Denied, true, start);
  judge.on_answer(StopReason::NodeUnselected, true, start + 30s);
  judge.on_answer(StopReason::Denied, true, start + 31s);
  judge.on_answer(StopReason::Denied, true, start + 90s);
  EXPECT_EQ(judge.departure(), Departure::Released);
  judge.on_answer(StopReason::Denied, true, start + 91s);
  EXPECT_EQ(judge.departure(), Departure::Uninstalled);
}

TEST(ActiveActive, ADeadMemberIsOutOfTheSpreadWithinThreeHeartbeats) {
  Site site({.active_active = true});
  site.run_for(1600ms);
  const std::size_t holder = site.client_cache.at(site.vip());
  EXPECT_EQ(site.nodes[holder].kernel->groups.at(0).spread.size(), 3U);
  site.power_off((holder + 1) % 3);
  site.run_for(300ms);
  EXPECT_THAT(site.nodes[holder].kernel->groups.at(0).spread,
              testing::UnorderedElementsAre(site.nodes[holder].self, site.nodes[(holder + 2) % 3].self));
}

TEST(Routing, AMemberThatLeavesWarnsTheRouterAndThenWithdrawsAndOneThatFailsWithdrawsAtOnce) {
  Site site({.bgp = true, .active_active = true});
  site.run_for(1s);
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(0, 1, 2));
  site.set_state(0, PeerState::Leaving);
  site.set_proxy(1, false);
  site.run_for(100ms);
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(0, 2));
  EXPECT_TRUE(site.nodes[0].routes.at(0).graceful_shutdown);
  site.run_for(1s);
  EXPECT_THAT(site.announcers(site.vip()), ElementsAre(2));
}

}  // namespace
}  // namespace lbo::agent
