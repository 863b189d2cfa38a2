#include <gmock/gmock.h>

#include "tests/unit/agent/client.hpp"

namespace lbo::agent {
namespace {

using namespace std::chrono_literals;
using addresses::PeerState;
using addresses::Problem;
using testing::ElementsAre;
using testing::IsEmpty;

/// Three nodes, of which `first` holds the address.
class Electing : public testing::Test {
 protected:
  void SetUp() override {
    // Between two heartbeats, since the segment reorders packets that are sent together.
    site.run_for(1610ms);
    first = holder();
    second = (first + 1) % 3;
    third = (first + 2) % 3;
  }

  /// Also as far as the client knows.
  std::size_t holder() {
    const std::size_t known = site.client_cache.at(site.vip());
    EXPECT_THAT(site.announcers(site.vip()), ElementsAre(known));
    return known;
  }

  const addresses::GroupReport& report(std::size_t n) { return site.nodes[n].report->groups.at(0); }

  Site site{{}};
  std::size_t first = 0;
  std::size_t second = 0;
  std::size_t third = 0;
};

TEST_F(Electing, ADeadHolderIsReplacedAfterThreeHeartbeatsAndNothingFailsBack) {
  site.suppresses_neighbors = true;
  site.power_off(first);
  site.run_for(200ms);
  EXPECT_THAT(site.announcers(site.vip()), IsEmpty());
  site.run_for(130ms);
  const std::size_t next = holder();
  EXPECT_EQ(report(next).reason, MoveReason::HolderSilent);
  site.start(first);
  site.run_for(2s);
  EXPECT_EQ(holder(), next);
}

TEST_F(Electing, AFitterBackupTakesOverAtOnceAndKeepsTheAddress) {
  site.set_state(second, PeerState::Joining);
  site.set_state(first, PeerState::Leaving);
  site.run_for(70ms);
  EXPECT_EQ(holder(), third);
  EXPECT_EQ(report(third).reason, MoveReason::HolderLeaving);
  site.set_state(first, PeerState::Serving);
  site.run_for(500ms);
  EXPECT_EQ(holder(), third);
}

TEST_F(Electing, AFailedProxyLosesTheAddressUnlessNoneServes) {
  site.set_proxy(first, false);
  site.run_for(70ms);
  const std::size_t next = holder();
  EXPECT_EQ(report(next).reason, MoveReason::ProxyDown);
  site.set_proxy(3 - first - next, false);
  site.set_proxy(next, false);
  site.run_for(500ms);
  EXPECT_EQ(holder(), next);
  EXPECT_FALSE(report(next).serves);
}

TEST_F(Electing, OnlyTheInvitedBackupTakesWhatTheHolderYields) {
  site.group().move_to = site.nodes[third].name;
  site.publish();
  site.run_for(500ms);
  EXPECT_EQ(holder(), third);
  EXPECT_EQ(report(third).reason, MoveReason::Rebalance);
  EXPECT_EQ(site.takeovers(), 2);
}

TEST_F(Electing, AHolderThatReceivesNothingIsReplacedWithinFiveSecondsForGood) {
  site.nodes[first].deaf = true;
  ASSERT_TRUE(site.run_until([&] { return site.client_cache.at(site.vip()) != first; }, 5s));
  const std::size_t next = site.client_cache.at(site.vip());
  EXPECT_EQ(report(next).reason, MoveReason::HolderDeaf);
  EXPECT_FALSE(site.run_until([&] { return site.client_cache.at(site.vip()) != next; }, 11s));
  site.nodes[first].deaf = false;
  site.run_for(1s);
  EXPECT_EQ(holder(), next);
}

TEST_F(Electing, AfterAPartitionTheSideWithTheClientsKeepsTheAddress) {
  for (const bool cuts_holder : {true, false, true}) {
    const std::size_t cut = cuts_holder ? holder() : (holder() + 1) % 3;
    site.nodes[cut].side = 1;
    site.run_for(1s);
    EXPECT_EQ(site.announcers(site.vip()).size(), 2U);
    const std::size_t with_clients = site.client_cache.at(site.vip());
    site.nodes[cut].side = 0;
    site.client_cache[site.vip()] = cut;
    site.run_for(300ms);
    EXPECT_EQ(holder(), with_clients);
  }
}

TEST_F(Electing, LossDelayAndStallsMoveNothing) {
  for (Site::Node& node : site.nodes) node.paused_until = site.now + 1s;
  site.nodes[first].paused_until += 50ms;
  site.run_for(1500ms);
  site.loss_percent = 2;
  site.longest_delay = 20ms;
  for (int stall = 0; stall < 10; ++stall) {
    site.nodes[site.below(3)].paused_until = site.now + 100ms;
    site.run_for(500ms);
  }
  EXPECT_EQ(site.takeovers(), 1);
}

TEST_F(Electing, WithAdvertsDroppedOneNodeHoldsAndTheOthersNameIt) {
  for (Site::Node& node : site.nodes) node.drops_vrrp = true;
  site.run_for(4s);
  EXPECT_EQ(site.takeovers(), 1);
  EXPECT_EQ(report(second).answered_by, mac(first));
  site.kill(first);
  site.run_for(1s);
  EXPECT_NE(holder(), first);
}

TEST_F(Electing, TwoHoldersThatGetNoAdvertsSettleItByArp) {
  for (Site::Node& node : site.nodes) node.drops_vrrp = true;
  site.nodes[third].side = 1;
  site.run_for(1500ms);
  site.nodes[third].side = 0;
  site.run_for(4s);
  EXPECT_EQ(site.announcers(site.vip()).size(), 1U);
}

TEST_F(Electing, AStrangerThatComesLaterIsReportedWithoutAStormAndThenForgotten) {
  site.stranger = site.vip();
  site.announcements.clear();
  site.run_for(6s);
  ASSERT_EQ(report(first).faults.size(), 1U);
  EXPECT_EQ(report(first).faults[0].problem, Problem::InUse);
  EXPECT_LE(site.announcements.size(), 8U);
  site.stranger.reset();
  EXPECT_TRUE(site.run_until([&] { return report(first).faults.empty(); }, 5s));
}

TEST_F(Electing, AHolderWhoseTableIsRefusedResignsAndSaysWhy) {
  site.nodes[first].kernel_result.error = "load nft_nat";
  site.orders.members[first].ports.front().target_port = 8080;
  site.publish();
  site.run_for(1200ms);
  EXPECT_NE(holder(), first);
  EXPECT_EQ(report(first).problem, Problem::KernelRefused);
  EXPECT_EQ(report(first).detail, "load nft_nat");
}

TEST_F(Electing, AKernelThatCannotCopyPacketsStillHoldsAndNamesTheModule) {
  site.nodes[first].kernel_result.missing = {feature::kDup4};
  site.orders.members[first].ports.front().target_port = 8080;
  site.publish();
  site.run_for(200ms);
  EXPECT_EQ(holder(), first);
  ASSERT_EQ(report(first).warnings.size(), 1U);
  EXPECT_THAT(report(first).warnings[0].detail, testing::HasSubstr("nft_dup_ipv4"));
}

TEST(FirstUse, AnAddressThatAnotherHostAnswersForIsNotAnnouncedUntilItIsFree) {
  Site site({.nodes = 2, .v6 = true});
  site.stranger = site.vip();
  site.run_for(3s);
  EXPECT_THAT(site.announcements, IsEmpty());
  site.stranger.reset();
  EXPECT_TRUE(site.run_until([&] { return site.client_cache.contains(site.vip()); }, 4s));
}

}  // namespace
}  // namespace lbo::agent
