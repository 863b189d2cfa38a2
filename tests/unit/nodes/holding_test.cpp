#include <gmock/gmock.h>

#include "operator/loadbalancer/departures.hpp"
#include "tests/unit/nodes/model_cluster.hpp"
#include "tests/unit/nodes/model_pool.hpp"

namespace lbo::loadbalancer {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

/// A pool of two whose agents can hold the address in zone a only. It starts on a1 and b1.
class HoldingTest : public testing::Test {
 protected:
  HoldingTest() {
    for (const char* name : {"a1", "a2", "b1", "b2", "b3", "c1"}) pool.add(name);
  }

  /// Lets the time pass, and each marked node's agent answer.
  std::vector<std::string> after(std::chrono::nanoseconds time, char able_zone = 'a') {
    pool.now += time;
    for (const std::string& name : pool.converge()) {
      pool[name].serving = name.front() == able_zone;
      pool[name].cannot_hold = !pool[name].serving;
    }
    return pool.converge();
  }

  ModelPool pool{{.replicas = 2, .failover_after = 30s, .checks_members = true, .can_serve = true}};
};

TEST_F(HoldingTest, MemberOnAnotherSubnetGivesWayToAZoneThatIsKnownToWork) {
  EXPECT_THAT(after(0s), ElementsAre("a1", "b1"));
  EXPECT_THAT(after(29s), ElementsAre("a1", "b1"));
  EXPECT_THAT(after(1s), ElementsAre("a1", "b2"));
  EXPECT_EQ(pool.state.handovers.at(0).reason, NodeHealth::CannotHold);
  EXPECT_THAT(after(kFirstTrialOfUnable), ElementsAre("a1", "a2"));
  EXPECT_THAT(after(1h), ElementsAre("a1", "a2"));
}

TEST_F(HoldingTest, AddressThatNoNodeCanHoldSlowsTheTrialsDown) {
  int moves = 0;
  for (int second = 0; second < 3600; second += 5) {
    const nodes::NodeNames before = pool.state.members;
    after(5s, 'z');
    moves += before != pool.state.members ? 1 : 0;
  }
  EXPECT_LE(moves, 12);
}

TEST_F(HoldingTest, MemberWhoseProxyStillAnswersStaysUntilItsReplacementServes) {
  after(0s);
  pool["b1"].in_use = true;
  EXPECT_THAT(after(30s), ElementsAre("a1", "b1", "b2"));
  EXPECT_THAT(after(kFirstTrialOfUnable), ElementsAre("a1", "a2"));
}

TEST(Departures, NodeWaitsForItsSuccessorsWithinTheBound) {
  const kube::Time start;
  const std::vector<OutgoingNode> outgoing{{"dead"}, {"drained", true, true}, {"old", true}};
  const auto staying = [&](Successors successors, std::chrono::nanoseconds waited) {
    return next_departures(outgoing, successors, {{"drained", start}, {"old", start}}, start + waited);
  };
  EXPECT_THAT(staying({}, 0s), ElementsAre(Key("drained"), Key("old")));
  EXPECT_THAT(staying({true, true}, kLongestDeparture - 1s), ElementsAre(Key("old")));
  EXPECT_THAT(staying({true, false}, 0s), IsEmpty());
  EXPECT_THAT(staying({}, kLongestDeparture), ElementsAre(Key("drained")));
}

TEST(Departures, MisspeltNameEndsTheServiceOnlyAtTheBound) {
  nodes::ModelCluster cluster;
  cluster.add_node("n1", {});
  cluster.balancer("a", R"({"names":["n1"]})", R"({"type":"traefik"})");
  cluster.converge();
  cluster.balancer("a", R"({"names":["typo"]})", R"({"type":"traefik"})");
  EXPECT_THAT(cluster.converge(), IsEmpty());
  cluster.sim->now += kLongestDeparture - 1s;
  EXPECT_THAT(cluster.converge(), IsEmpty());
  cluster.sim->now += 1s;
  EXPECT_THAT(cluster.converge(), ElementsAre("n1"));
  EXPECT_THAT(cluster.labelled("loadbalance.caicloud.io/web.a"), IsEmpty());
}

TEST(Candidates, NodeWithNoNetworkIsNotChosenAndAMemberIsGivenTime) {
  nodes::ModelCluster cluster;
  for (const char* name : {"n1", "n2", "n3"}) cluster.add_node(name, {{"pool", "edge"}});
  cluster.edit("n1", [](api::Node& node) { node.network_unavailable = true; });
  cluster.balancer("a", R"({"selector":{"matchLabels":{"pool":"edge"}},"replicas":1})");
  EXPECT_THAT(cluster.converge(), ElementsAre("n2"));
  cluster.edit("n2", [](api::Node& node) { node.network_unavailable = true; });
  EXPECT_THAT(cluster.converge(), IsEmpty());
  cluster.sim->now += 30s;
  EXPECT_THAT(cluster.converge(), ElementsAre("n3", "n2"));
}

}  // namespace
}  // namespace lbo::loadbalancer
