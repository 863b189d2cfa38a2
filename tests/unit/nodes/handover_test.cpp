#include <random>

#include <gmock/gmock.h>

#include "tests/unit/nodes/model_pool.hpp"

namespace lbo::loadbalancer {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

/// A pool of two with a proxy, serving on a1 and b1, with the spares a2, b2 and b3.
class HandoverTest : public testing::Test {
 protected:
  HandoverTest() {
    for (const char* name : {"a1", "a2", "b1", "b2", "b3"}) pool.add(name);
    serve_all();
  }

  std::vector<std::string> serve_all() {
    for (const std::string& name : pool.converge()) pool[name].serving = true;
    return pool.converge();
  }
  std::vector<std::string> after(std::chrono::nanoseconds time) {
    pool.converge();
    pool.now += time;
    return pool.converge();
  }
  /// As a new leader would: from the status and the marks.
  void restart() {
    const std::vector<std::string> marked = pool.converge();
    boost::json::object status;
    store(pool.state, status["nodeStatuses"].emplace_object());
    pool.state = stored_state(status, {marked.begin(), marked.end()});
  }

  ModelPool pool{{.replicas = 2, .failover_after = 30s, .checks_members = true, .can_serve = true}};
};

TEST_F(HandoverTest, MemberThatServesIsReleasedOnlyOnceItsReplacementServes) {
  pool["a1"].health = NodeHealth::Cordoned;
  EXPECT_THAT(after(kFirstTrial - 1s), ElementsAre("a1", "a2", "b1"));
  EXPECT_THAT(pool.state.leaving, ElementsAre("a1"));
  pool["a2"].serving = true;
  EXPECT_THAT(pool.step().completed, testing::SizeIs(1));
  EXPECT_EQ(pool.state, (PoolState{.members = {"a2", "b1"}}));
}

TEST_F(HandoverTest, MemberThatDoesNotServeGoesWhenItsReplacementIsMarked) {
  pool["a1"].health = NodeHealth::NotReady;
  pool["a1"].serving = false;
  EXPECT_THAT(pool.step().to_confirm, ElementsAre("a1", "a2"));
  EXPECT_THAT(pool.state.leaving, ElementsAre("a1"));
  EXPECT_THAT(pool.converge(), ElementsAre("a2", "b1"));
}

TEST_F(HandoverTest, NewLeaderGoesOnWithAHandoverAndItsDeadline) {
  pool["a1"].health = NodeHealth::Cordoned;
  after(kFirstTrial - 1s);
  const PoolState before = pool.state;
  restart();
  EXPECT_EQ(pool.state, before);
  EXPECT_THAT(after(1s), ElementsAre("a1", "b1", "b2"));
}

TEST_F(HandoverTest, HandoverThatOnlyTheMarksShowStillWaitsForTheReplacement) {
  pool["a1"].health = NodeHealth::Cordoned;
  pool.converge();
  pool.state = stored_state({}, {"a1", "a2", "b1"});
  EXPECT_THAT(pool.converge(), ElementsAre("a1", "a2", "b1"));
  EXPECT_THAT(serve_all(), ElementsAre("a2", "b1"));
}

TEST_F(HandoverTest, OldNodeThatRecoveredStaysIfItsReplacementNeverServes) {
  pool["a1"].health = NodeHealth::Cordoned;
  pool.converge();
  pool["a1"].health = NodeHealth::Fit;
  EXPECT_THAT(after(kFirstTrial), ElementsAre("a1", "b1"));
}

TEST_F(HandoverTest, DeadProxyIsReplacedAfterFailoverAfterEvenAcrossARestart) {
  pool["b1"].serving = false;
  EXPECT_EQ(pool.step().next_step, pool.now + 30s);
  EXPECT_THAT(after(29s), ElementsAre("a1", "b1"));
  restart();
  pool.now += 1s;
  EXPECT_THAT(pool.step().to_confirm, ElementsAre("b1", "b2"));
  EXPECT_THAT(pool.converge(), ElementsAre("a1", "b2"));
}

TEST_F(HandoverTest, ProxyThatServesAgainBeforeTheReplacementIsMarkedKeepsItsNode) {
  pool["b1"].serving = false;
  pool.step();
  pool.now += 30s;
  pool.step();
  pool["b1"].serving = true;
  EXPECT_THAT(pool.step().completed, IsEmpty());
  EXPECT_EQ(pool.state, (PoolState{.members = {"a1", "b1"}}));
}

TEST_F(HandoverTest, RolloutsDrainDoesNotCountAgainstTheNode) {
  pool["b1"].serving = false;
  pool["b1"].draining_until = pool.now + 60s;
  EXPECT_THAT(after(60s), ElementsAre("a1", "b1"));
  EXPECT_THAT(after(29s), ElementsAre("a1", "b1"));
  EXPECT_THAT(after(1s), ElementsAre("a1", "b2"));
}

TEST_F(HandoverTest, ProxyThatIsStartingOutlastsAShortFailoverAfterButNotALongOne) {
  pool.spec.failover_after = 0s;
  pool["b1"].serving = false;
  pool["b1"].time_to_start = 30s;
  EXPECT_THAT(after(29s), ElementsAre("a1", "b1"));
  EXPECT_EQ(pool.step().next_step, pool.now + 1s);
  pool.spec.failover_after = 40s;
  EXPECT_THAT(after(10s), ElementsAre("a1", "b1"));
  EXPECT_THAT(after(1s), ElementsAre("a1", "b2"));
}

TEST_F(HandoverTest, ProxyThatIsBrokenEverywhereTriesOneSpareAtATimeAndBacksOff) {
  pool["a1"].serving = pool["b1"].serving = false;
  EXPECT_THAT(after(30s), ElementsAre("a2", "b1"));
  std::vector<std::string> marked = pool.converge();
  for (const auto wait : {5min, 10min, 20min, 40min, 60min, 60min}) {
    EXPECT_EQ(after(wait - 1s), marked);
    const std::vector<std::string> next = after(1s);
    EXPECT_NE(next, marked);
    EXPECT_THAT(next, testing::AllOf(testing::SizeIs(2), testing::Contains("b1")));
    marked = next;
  }
}

TEST_F(HandoverTest, NoNodeIsBlamedWhileTheProxyCannotStartAnywhere) {
  pool["a1"].serving = false;
  pool.spec.can_serve = false;
  EXPECT_THAT(after(24h), ElementsAre("a1", "b1"));
}

TEST_F(HandoverTest, ScaleDownKeepsTheMemberThatServes) {
  pool["a1"].serving = false;
  pool.spec.replicas = 1;
  EXPECT_THAT(pool.converge(), ElementsAre("b1"));
}

TEST_F(HandoverTest, RebalanceWaitsUntilASpareWasFitLongEnoughAndIsHitless) {
  pool.spec.rebalance_after = 10min;
  pool["a1"].health = pool["a2"].health = NodeHealth::Cordoned;
  EXPECT_THAT(serve_all(), ElementsAre("b1", "b2"));
  pool["a1"].health = NodeHealth::Fit;
  after(9min);
  pool["a1"].health = NodeHealth::Flapping;
  pool.step();
  pool["a1"].health = NodeHealth::Fit;
  EXPECT_THAT(after(9min), ElementsAre("b1", "b2"));
  restart();
  EXPECT_THAT(after(1min), ElementsAre("a1", "b1", "b2"));
  EXPECT_THAT(serve_all(), ElementsAre("a1", "b1"));
  EXPECT_FALSE(pool.step().wants_spares);
}

TEST_F(HandoverTest, WhateverHappensNoServingMemberIsDroppedAndAStepIsIdempotent) {
  const std::vector<std::string> names{"a1", "a2", "b1", "b2", "b3"};
  pool.spec.rebalance_after = 1min;
  std::mt19937 random(7);
  const auto serving = [&] {
    return std::ranges::count_if(
        names, [&](const auto& name) { return pool[name].serving && pool.state.claims(name); });
  };
  for (int round = 0; round < 1000; ++round) {
    Candidate& node = pool[names[random() % names.size()]];
    const auto action = random() % 8;
    const bool claimed = pool.state.claims(node.name);
    const auto before = serving() - (action == 5 && claimed && node.serving ? 1 : 0);
    if (action < 3) node.marked = claimed;
    node.serving = node.marked && claimed && action != 5 && (node.serving || action > 1);
    if (action == 6) node.health = node.health == NodeHealth::Fit ? NodeHealth::Cordoned : NodeHealth::Fit;
    if (action == 7) pool.now += std::chrono::seconds(random() % 400);
    const PoolState state = pool.step().state;
    ASSERT_GE(serving(), std::min<std::ptrdiff_t>(before, 2)) << "round " << round;
    ASSERT_EQ(state.members.size(), 2) << "round " << round;
    ASSERT_EQ(pool.step().state, state) << "round " << round;
  }
}

}  // namespace
}  // namespace lbo::loadbalancer
