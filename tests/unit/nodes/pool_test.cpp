#include <gmock/gmock.h>

#include "operator/nodes/narrative.hpp"
#include "tests/unit/nodes/model_cluster.hpp"

namespace lbo::nodes {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

/// A pool of one among n1, n2 and n3, settled on n1.
class PoolTest : public testing::Test, public ModelCluster {
 protected:
  PoolTest() {
    for (const char* name : {"n1", "n2", "n3"}) add_node(name, {{"edge", "yes"}});
    resize(1);
    converge();
  }

  void resize(int replicas) {
    balancer(
        "a",
        std::format(
            R"({{"selector":{{"matchLabels":{{"edge":"yes"}}}},"taintEffect":"NoSchedule","replicas":{}}})",
            replicas));
  }
  void cordon(const char* name) {
    edit(name, [](api::Node& node) { node.cordoned = true; });
    settle();
  }
  [[nodiscard]] std::vector<std::string> members() const { return labelled("loadbalance.caicloud.io/web.a"); }
  [[nodiscard]] const loadbalancer::Pool& pool() const {
    return dynamic_cast<const loadbalancer::Pool&>(*board->find("LoadBalancer/web/a"));
  }
  [[nodiscard]] std::string line_for(const char* name) const {
    return narrate(*board, name, board->plan_for(*nodes.find(name))).line;
  }
};

TEST_F(PoolTest, FailsOverWhenItsTimeIsUpAndMarksBeforeItReleases) {
  set_ready("n1", false);
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_EQ(board->next_decision(), now + 30s);
  now += 30s;
  settle();
  EXPECT_THAT(queued, ElementsAre("n2"));
  EXPECT_THAT(line_for("n2"), testing::EndsWith("(LoadBalancer web/a replaces n1, not Ready for 30s)"));
  EXPECT_THAT(converge(), ElementsAre("n2", "n1"));
  EXPECT_EQ(board->next_decision(), std::nullopt);

  set_ready("n1", true);
  restart();
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_THAT(members(), ElementsAre("n2"));
}

TEST_F(PoolTest, ShortFlapsDoNotAddUp) {
  for (int flap = 0; flap < 3; ++flap) {
    set_ready("n1", false);
    settle();
    now += 29s;
    EXPECT_THAT(converge(), IsEmpty());
    set_ready("n1", true);
    EXPECT_THAT(converge(), IsEmpty());
  }
}

TEST_F(PoolTest, NodesSlowClockDoesNotHastenAFailoverThatWeSawBegin) {
  edit("n1", [&](api::Node& node) {
    node.ready = false;
    node.not_ready_since = now - 1h;
  });
  EXPECT_THAT(converge(), IsEmpty());
}

TEST_F(PoolTest, NeitherARestartNorANewSpecResetsTheWait) {
  set_ready("n1", false);
  now += 20s;
  restart();
  settle();
  resize(1);
  settle();
  EXPECT_EQ(board->next_decision(), now + 10s);
}

TEST_F(PoolTest, PartitionDoesNotEmptyIt) {
  for (const char* name : {"n1", "n2", "n3"}) set_ready(name, false);
  settle();
  now += 1h;
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_EQ(pool().shortfall().value_or(api::Verdict()).reason, "Degraded");
  set_ready("n3", true);
  EXPECT_THAT(converge(), ElementsAre("n3", "n1"));
}

TEST_F(PoolTest, WhileItsWriteIsUnseenItChoosesNoOther) {
  resize(2);
  settle();
  add_node("n0", {{"edge", "yes"}});
  resize(2);
  EXPECT_THAT(converge(), ElementsAre("n2"));
}

TEST_F(PoolTest, RestartBetweenMarkAndReleaseKeepsTheReplacement) {
  cordon("n1");
  write("n2");
  restart();
  EXPECT_THAT(converge(), ElementsAre("n1"));
  EXPECT_THAT(members(), ElementsAre("n2"));
}

TEST_F(PoolTest, ReplacementThatFailsBeforeItIsMarkedIsPassedOver) {
  cordon("n1");
  set_ready("n2", false);
  EXPECT_THAT(converge(), ElementsAre("n3", "n1"));
}

TEST_F(PoolTest, WithItsOnlyReplacementGoneTheOldMemberStays) {
  delete_node("n3");
  cordon("n1");
  delete_node("n2");
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_THAT(members(), ElementsAre("n1"));
}

TEST_F(PoolTest, NodesThatCannotBeWrittenAreEachTriedOnce) {
  cordon("n1");
  for (const char* name : {"n2", "n3"}) {
    EXPECT_THAT(std::exchange(queued, {}), ElementsAre(name));
    board->write_failed(name, {"denied", true});
    settle();
  }
  EXPECT_THAT(queued, IsEmpty());
  EXPECT_THAT(board->progress(pool().id()).failed_writes, ElementsAre("n3 (denied)"));
  EXPECT_THAT(members(), ElementsAre("n1"));
  write("n3");
  converge();
  EXPECT_THAT(members(), ElementsAre("n3"));
}

TEST_F(PoolTest, DeletedMemberIsReplacedAtOnceAndNotMarkedWhenItReturns) {
  delete_node("n1");
  settle();
  EXPECT_THAT(line_for("n2"), testing::EndsWith("replaces n1, deleted)"));
  add_node("n1", {{"edge", "yes"}});
  EXPECT_THAT(converge(), ElementsAre("n2"));
}

TEST_F(PoolTest, PastItsLimitItKeepsWhatItHasUntilTheClusterGrows) {
  resize(3);
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_EQ(pool().frozen().value_or(api::Verdict()).reason, "LimitExceeded");
  add_node("other-1", {});
  add_node("other-2", {});
  EXPECT_THAT(converge(), ElementsAre("n2", "n3"));
}

TEST_F(PoolTest, InvalidSpecMovesNothingAndItsCorrectionNeither) {
  cordon("n1");
  converge();
  edit("n1", [](api::Node& node) { node.cordoned = false; });
  balancer("a", R"({"replicas":"many"})");
  EXPECT_THAT(converge(), IsEmpty());
  resize(1);
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_THAT(members(), ElementsAre("n2"));
}

TEST_F(PoolTest, PoolAvoidsNodesThatALaterLoadBalancerIsAboutToTake) {
  balancer("b", R"({"selector":{"matchLabels":{"edge":"yes"}},"replicas":1})");
  balancer("c", R"({"names":["n2"]})");
  converge();
  EXPECT_THAT(labelled("loadbalance.caicloud.io/web.b"), ElementsAre("n3"));
}

TEST_F(PoolTest, TwoPoolsMadeTogetherAvoidEachOther) {
  for (const char* name : {"b", "c"}) {
    balancer(name, R"({"selector":{"matchLabels":{"edge":"yes"}},"replicas":1})");
  }
  converge();
  EXPECT_THAT(labelled("loadbalance.caicloud.io/web.b"), ElementsAre("n2"));
  EXPECT_THAT(labelled("loadbalance.caicloud.io/web.c"), ElementsAre("n3"));
}

}  // namespace
}  // namespace lbo::nodes
