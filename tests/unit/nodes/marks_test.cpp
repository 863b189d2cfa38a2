#include <gmock/gmock.h>

#include "operator/nodes/contests.hpp"
#include "tests/unit/nodes/model_cluster.hpp"

namespace lbo::nodes {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;

constexpr std::string_view kRole = "node-role.kubernetes.io/control-plane";

class MarksTest : public testing::Test, public ModelCluster {
 protected:
  MarksTest() { add_node("n1", {{"rack", "r1"}}); }

  void apply(const std::string& name, const std::string& fields) {
    profile(name, std::format(R"({{"nodes":{{"names":["n1"]}},{}}})", fields));
    converge();
  }
  void release(const std::string& name) {
    drop("NodeProfile/" + name);
    converge();
  }
  [[nodiscard]] const api::Node& node() const { return *sim->nodes.find("n1"); }
};

TEST_F(MarksTest, AdoptedMarksGoOnReleaseAndOthersStay) {
  edit("n1", [](api::Node& one) { one.taints.emplace_back("startup", "", "NoSchedule"); });
  const std::string marks = R"("labels":{"rack":"r1"},"taints":[{"key":"startup","effect":"NoSchedule"}])";
  apply("a", marks);
  release("a");
  EXPECT_TRUE(node().labels.contains("rack") && node().taints.size() == 1);
  apply("a", marks + R"(,"adopt":true)");
  apply("b", marks);
  release("a");
  release("b");
  EXPECT_FALSE(node().labels.contains("rack"));
  EXPECT_THAT(node().taints, IsEmpty());
}

TEST_F(MarksTest, RoleWithAnyValueIsSatisfiedAndStays) {
  edit("n1", [](api::Node& one) { one.labels.set(kRole, "true"); });
  apply("a", R"("roles":["control-plane"],"adopt":true)");
  profile("b", std::format(
                   R"({{"nodes":{{"selector":{{"matchLabels":{{"{}":"true"}}}}}},"labels":{{"seen":"1"}}}})",
                   kRole));
  converge();
  EXPECT_TRUE(node().labels.contains("seen"));
  release("a");
  EXPECT_EQ(node().labels.find(kRole), "true");
}

TEST_F(MarksTest, RoleThatSomeoneGivesAValueLaterBecomesTheirs) {
  apply("a", R"("roles":["control-plane"])");
  EXPECT_EQ(node().labels.find(kRole), "");
  edit("n1", [](api::Node& one) { one.labels.set(kRole, "true"); });
  converge();
  release("a");
  EXPECT_EQ(node().labels.find(kRole), "true");
}

TEST_F(MarksTest, LedgerHasVersionTwoOnlyWhileAnAnnotationIsOwned) {
  apply("a", R"("labels":{"k":"v"})");
  const kube::Symbol first = node().ledger;
  apply("b", std::format(R"("annotations":{{"note":"{}"}})", std::string(500, 'x')));
  EXPECT_THAT(node().ledger.str(), testing::StartsWith(R"({"version":2,)"));
  restart();
  EXPECT_THAT(converge(), IsEmpty());
  release("b");
  EXPECT_EQ(node().ledger, first);
  EXPECT_TRUE(node().annotations.empty());
  EXPECT_FALSE(Ledger::parse(R"({"version":1,"sources":{"a":{"annotations":["k"]}}})"));
}

TEST_F(MarksTest, AnEarlierSelectorSeesTheValueThatALaterSourceOverwrote) {
  profile("a", R"({"nodes":{"selector":{"matchLabels":{"rack":"r1"}}},"labels":{"seen":"1"}})");
  apply("b", R"("labels":{"rack":"r2"})");
  restart();
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_EQ(node().labels.find("rack"), "r2");
  EXPECT_TRUE(node().labels.contains("seen"));
  release("b");
  EXPECT_EQ(node().labels.find("rack"), "r1");
  EXPECT_THAT(node().ledger.str(), testing::StartsWith(R"({"version":1,)"));
}

TEST_F(MarksTest, ExcludedSourceKeepsItsMarksAndItsLedgerEntry) {
  apply("gone", R"("labels":{"old":"1"})");
  drop("NodeProfile/gone");
  profile("new", R"({"nodes":{"names":["n1"]},"labels":{"k":"v"}})");
  settle();
  const api::Node after = applied(node(), sim->board.plan_for(node(), {.sources = {"NodeProfile/gone"}}));
  EXPECT_TRUE(after.labels.contains("old") && after.labels.contains("k"));
  EXPECT_THAT(sim->board.plan_for(after).sources, testing::ElementsAre("NodeProfile/gone"));
}

TEST(Contests, RepairsAreAtOnceAtFirstThenEverRarerAndAtOnceAgainAfterCalm) {
  const std::vector<Edit> repair{{.key = "k", .after = "v", .source = "NodeProfile/a"}};
  Contests contests;
  Contests::Instant now;
  for (int i = 0; i < Contests::kPromptRepairs; ++i) {
    EXPECT_THAT(contests.review(repair, now), IsEmpty());
    contests.repaired(repair.front(), now);
    EXPECT_THAT(contests.contested(), IsEmpty());
  }
  for (const auto wait : {1s, 2s, 4s, 8s, 16s, 30s, 30s}) {
    EXPECT_THAT(contests.review(repair, now), testing::ElementsAre("label k"));
    EXPECT_EQ(contests.next_review(now), now + wait);
    now += wait;
    EXPECT_THAT(contests.review(repair, now), IsEmpty());
    contests.repaired(repair.front(), now);
    EXPECT_THAT(contests.contested(), testing::SizeIs(1));
  }
  EXPECT_EQ(contests.next_review(now), now + Contests::kCalm);
  contests.review({}, now + Contests::kCalm);
  EXPECT_TRUE(contests.empty());
}

}  // namespace
}  // namespace lbo::nodes
