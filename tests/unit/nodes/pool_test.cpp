#include <gmock/gmock.h>

#include "operator/nodes/patch_summary.hpp"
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
  [[nodiscard]] const Source& pool() const { return *sim->board.find("LoadBalancer/web/a"); }
  [[nodiscard]] std::string shortfall() const {
    return sim->assignment_of(*sim->balancers.find("web/a")).shortfall.value_or(api::Verdict()).reason;
  }
  /// Gives the pool a proxy. Its pods are left to the simulation, which has them serve once marked.
  void run_proxy(const std::string& pod_spec = "{}") {
    balancer("a", R"({"selector":{"matchLabels":{"edge":"yes"}},"replicas":2})",
             std::format(R"({{"type":"traefik","template":{{"spec":{}}}}})", pod_spec));
  }
  void taint(const char* name, const char* key, const char* effect) {
    edit(name, [&](api::Node& node) { node.taints.emplace_back(key, "", effect); });
  }
  void label(const char* name, std::string_view key, std::string_view value) {
    edit(name, [&](api::Node& node) { node.labels.set(key, value); });
  }
  [[nodiscard]] std::string why(const char* name) const {
    return sim->explain(*sim->balancers.find("web/a"), *sim->nodes.find(name));
  }
  [[nodiscard]] std::string line_for(const char* name) const {
    return summarize(sim->board, name, sim->board.plan_for(*sim->nodes.find(name))).line;
  }
};

TEST_F(PoolTest, FailsOverWhenItsTimeIsUpAndMarksBeforeItReleases) {
  set_ready("n1", false);
  EXPECT_THAT(converge(), IsEmpty());
  sim->now += 30s - 1ms;
  EXPECT_THAT(converge(), IsEmpty());
  sim->now += 1ms;
  settle();
  EXPECT_THAT(sim->queued, ElementsAre("n2"));
  EXPECT_THAT(line_for("n2"), testing::EndsWith("(LoadBalancer web/a replaces n1, not Ready for 30s)"));
  EXPECT_THAT(converge(), ElementsAre("n2", "n1"));

  set_ready("n1", true);
  restart();
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_THAT(members(), ElementsAre("n2"));
}

TEST_F(PoolTest, ShortFlapsDoNotAddUp) {
  for (int flap = 0; flap < 3; ++flap) {
    set_ready("n1", false);
    settle();
    sim->now += 29s;
    EXPECT_THAT(converge(), IsEmpty());
    set_ready("n1", true);
    EXPECT_THAT(converge(), IsEmpty());
  }
}

TEST_F(PoolTest, NodesSlowClockDoesNotHastenAFailoverThatWeSawBegin) {
  edit("n1", [&](api::Node& node) {
    node.ready = false;
    node.not_ready_since = sim->now - 1h;
  });
  EXPECT_THAT(converge(), IsEmpty());
}

TEST_F(PoolTest, NeitherARestartNorANewSpecResetsTheWait) {
  set_ready("n1", false);
  sim->now += 20s;
  restart();
  settle();
  resize(1);
  settle();
  sim->now += 10s - 1ms;
  EXPECT_THAT(converge(), IsEmpty());
  sim->now += 1ms;
  EXPECT_THAT(converge(), ElementsAre("n2", "n1"));
}

TEST_F(PoolTest, PartitionDoesNotEmptyIt) {
  for (const char* name : {"n1", "n2", "n3"}) set_ready(name, false);
  settle();
  sim->now += 1h;
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_EQ(shortfall(), "Degraded");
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
    EXPECT_THAT(std::exchange(sim->queued, {}), ElementsAre(name));
    sim->board.write_failed(name, {pool().id()}, {"denied", true});
    settle();
  }
  EXPECT_THAT(sim->queued, IsEmpty());
  EXPECT_THAT(sim->board.progress(pool().id()).failed_writes, ElementsAre("n3 (denied)"));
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

TEST_F(PoolTest, MoveIsCalledOffIfTheOldNodeRecoversBeforeTheNewOneIsMarked) {
  cordon("n1");
  edit("n1", [](api::Node& node) { node.cordoned = false; });
  EXPECT_THAT(converge(), IsEmpty());
  EXPECT_THAT(members(), ElementsAre("n1"));
}

TEST_F(PoolTest, LeavesANodeThatIsToBeRemovedOrDeclaredDead) {
  for (const char* key : {"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted",
                          "node.kubernetes.io/out-of-service", "node.cloudprovider.kubernetes.io/shutdown"}) {
    const std::string old = members().front();
    taint(old.c_str(), key, "NoSchedule");
    converge();
    EXPECT_NE(members().front(), old) << key;
    EXPECT_THAT(why(old.c_str()), testing::HasSubstr(key));
    edit(old, [](api::Node& node) { node.taints.clear(); });
  }
}

TEST_F(PoolTest, ExclusionLabelThatIsFalseExcludesNothing) {
  label("n1", loadbalancer::kExcludeLabel, "false");
  EXPECT_THAT(converge(), IsEmpty());
  label("n1", loadbalancer::kExcludeLabel, "");
  EXPECT_THAT(converge(), ElementsAre("n2", "n1"));
}

TEST_F(PoolTest, ChoosesNoNodeThatItsProxyCannotRunOn) {
  taint("n2", "theirs", "NoSchedule");
  label("n3", "kubernetes.io/os", "windows");
  add_node("n4", {{"edge", "yes"}, {"disks", "1"}});
  add_node("n5", {{"edge", "yes"}});
  balancer("other", R"({"names":["n5"]})", R"({"type":"traefik"})");
  run_proxy(
      R"({"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[
      {"matchExpressions":[{"key":"disks","operator":"DoesNotExist"}]},
      {"matchExpressions":[{"key":"disks","operator":"Gt","values":["1"]}]}]}}}})");
  converge();
  EXPECT_THAT(members(), ElementsAre("n1"));
  EXPECT_EQ(shortfall(), "Degraded");
  EXPECT_THAT(why("n2"), testing::HasSubstr("theirs:NoSchedule"));
  EXPECT_THAT(why("n3"), testing::HasSubstr("kubernetes.io/os=linux"));
  EXPECT_THAT(why("n4"), testing::HasSubstr("affinity"));
  EXPECT_THAT(why("n5"), testing::HasSubstr("web/other has 80/TCP"));
  label("n4", "disks", "2");
  converge();
  EXPECT_THAT(members(), ElementsAre("n1", "n4"));
}

TEST_F(PoolTest, MemberStaysUnderNoScheduleButNotUnderNoExecute) {
  run_proxy(R"({"tolerations":[{"key":"known","operator":"Exists"}]})");
  converge();
  taint("n1", "theirs", "NoSchedule");
  taint("n1", "known", "NoExecute");
  taint("n1", "node.kubernetes.io/memory-pressure", "NoSchedule");
  EXPECT_THAT(converge(), IsEmpty());
  taint("n1", "theirs", "NoExecute");
  EXPECT_THAT(converge(), ElementsAre("n3", "n1"));
}

}  // namespace
}  // namespace lbo::nodes
