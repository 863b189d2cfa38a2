#include <gmock/gmock.h>

#include "operator/nodes/patch_summary.hpp"
#include "tests/unit/nodes/model_cluster.hpp"

namespace lbo::nodes {
namespace {

class BoardTest : public testing::Test, public ModelCluster {
 protected:
  BoardTest() { add_node("n1", {{"given", "yes"}}); }

  void chain(const std::string& name, const std::string& reads, const std::string& sets) {
    profile(
        name,
        std::format(R"({{"nodes":{{"selector":{{"matchLabels":{{"{}":"yes"}}}}}},"labels":{{"{}":"yes"}}}})",
                    reads, sets));
  }
  PatchSummary summary() {
    settle();
    return summarize(sim->board, "n1", sim->board.plan_for(*sim->nodes.find("n1")));
  }
};

TEST_F(BoardTest, SelectorSeesEarlierSourcesSoAChainTakesOnePatchEachWay) {
  chain("a", "given", "first");
  chain("b", "first", "second");
  balancer("c", R"({"selector":{"matchLabels":{"second":"yes"}}})");
  EXPECT_EQ(converge().size(), 1);
  EXPECT_EQ(labelled("loadbalance.caicloud.io/web.c").size(), 1);
  drop("NodeProfile/a");
  EXPECT_EQ(converge().size(), 1);
  EXPECT_EQ(sim->nodes.find("n1")->labels.size(), 2);
}

TEST_F(BoardTest, SelectorDoesNotSeeLaterSources) {
  chain("a", "second", "first");
  chain("b", "given", "second");
  converge();
  EXPECT_THAT(labelled("first"), testing::IsEmpty());
}

TEST_F(BoardTest, LabelsOfAFrozenSourceStillCountForLaterOnes) {
  chain("a", "given", "first");
  chain("b", "first", "second");
  converge();
  profile("a", R"({"labels":7})");
  restart();
  EXPECT_THAT(converge(), testing::IsEmpty());
}

TEST_F(BoardTest, NodeThatTipsASelectorOverItsLimitIsNeverTainted) {
  add_node("n2", {});
  balancer("a", R"({"selector":{"matchLabels":{"given":"yes"}},"taintEffect":"NoExecute"})");
  converge();
  edit("n2", [](api::Node& node) { node.labels.set("given", "yes"); });
  EXPECT_THAT(converge(), testing::IsEmpty());
  EXPECT_THAT(labelled("loadbalance.caicloud.io/web.a"), testing::ElementsAre("n1"));
}

TEST(BoardInSlices, WhatChangesAtAnyPointOfASettlementIsInItsResult) {
  const auto marks = [](const std::string& key) {
    return std::format(R"({{"nodes":{{"selector":{{"matchLabels":{{"k":"1"}}}}}},"labels":{{"{}":""}}}})",
                       key);
  };
  using Names = std::vector<std::string>;
  const std::vector<std::pair<std::function<void(ModelCluster&)>, Names>> cases{
      {[](ModelCluster& cluster) { cluster.delete_node("b"); }, {"a", "c"}},
      {[](ModelCluster& cluster) { cluster.add_node("b", {}); }, {"a", "c"}},
      {[](ModelCluster& cluster) { cluster.add_node("d", {{"k", "1"}}); }, {"a", "b", "c", "d"}},
      {[](ModelCluster& cluster) {
         cluster.delete_node("b");
         cluster.add_node("b", {{"k", "1"}});
       },
       {"a", "b", "c"}},
      {[](ModelCluster& cluster) {
         cluster.profile("p", R"({"nodes":{"names":["c"]},"labels":{"mark":""}})");
       },
       {"c"}},
      {[](ModelCluster& cluster) { cluster.drop("NodeProfile/p"); }, {}},
  };
  for (const auto& [change, expected] : cases) {
    for (std::size_t budget = 1; budget <= 10; ++budget) {
      ModelCluster cluster;
      for (const char* name : {"a", "b", "c"}) cluster.add_node(name, {{"k", "1"}});
      cluster.profile("p", marks("mark"));
      cluster.settle_a_little(budget);
      change(cluster);
      cluster.converge();
      EXPECT_EQ(cluster.labelled("mark"), expected) << "after " << budget;
      EXPECT_EQ(cluster.sim->board.progress("NodeProfile/p").claimed, expected) << "after " << budget;
    }
  }
}

TEST_F(BoardTest, LosersProgressNamesTheWinner) {
  profile("a", R"({"nodes":{"names":["n1"]},"labels":{"k":"1"}})");
  profile("b", R"({"nodes":{"names":["n1"]},"labels":{"k":"2"}})");
  converge();
  EXPECT_THAT(sim->board.progress("NodeProfile/a").conflicts,
              testing::ElementsAre("n1 (NodeProfile b sets label k)"));
  EXPECT_THAT(sim->board.progress("NodeProfile/b").conflicts, testing::IsEmpty());
}

TEST_F(BoardTest, HandEditIsDriftAndANewSpecIsNot) {
  profile("a", R"({"nodes":{"names":["n1"]},"labels":{"given":"1"}})");
  EXPECT_THAT(summary().notices, testing::ElementsAre(testing::Field(
                                     &Notice::note, testing::HasSubstr(R"(from "yes" to "1")"))));
  converge();
  edit("n1", [](api::Node& node) { node.labels.set("given", "by-hand"); });
  EXPECT_EQ(summary().line, "+label given=1 (NodeProfile a repairs drift)");
  converge();
  profile("a", R"({"nodes":{"names":["n1"]},"labels":{"given":"2"}})");
  EXPECT_EQ(summary().line, "+label given=2 (NodeProfile a)");
  drop("NodeProfile/a");
  EXPECT_EQ(summary().line, "+label given=yes (NodeProfile a is gone)");
}

}  // namespace
}  // namespace lbo::nodes
