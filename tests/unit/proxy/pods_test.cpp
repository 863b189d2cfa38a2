#include <gmock/gmock.h>

#include "builders.hpp"
#include "operator/pods/current_pods.hpp"
#include "operator/pods/grace_periods.hpp"

namespace lbo::pods {
namespace {

using namespace std::chrono_literals;
using builders::pod_with;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr const char* kOwnerless = R"({"metadata":{"ownerReferences":null}})";
constexpr const char* kOfReplicaSet = R"({"metadata":{"labels":{"pod-template-hash":"abc"},"ownerReferences":
    [{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"public-proxy-abc","uid":"rs-1","controller":true}]}})";

TEST(PodState, NamesTheReasonThatMatters) {
  const struct {
    const char *status, *reason;
    bool in_trouble;
  } cases[] = {
      {R"({"conditions":null})", "", false},
      {R"({"conditions":null,"containerStatuses":[{"state":{"waiting":{"reason":"ContainerCreating"}}}]})",
       "ContainerCreating", false},
      {R"({"conditions":null,"initContainerStatuses":[{"state":{"terminated":{"reason":"Completed"}}}]})", "",
       false},
      {R"({"conditions":null,"containerStatuses":[{"state":{"waiting":{"reason":"PodInitializing"}}}],
           "initContainerStatuses":[{"state":{"waiting":{"reason":"CrashLoopBackOff"}}}]})",
       "CrashLoopBackOff", true},
      {R"({"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable"}]})",
       "Unschedulable", true},
      {R"({"phase":"Failed","containerStatuses":[{"state":{"terminated":{"reason":"Error"}}}],"reason":"Evicted"})",
       "Evicted", true},
  };
  for (const auto& one : cases) {
    const PodPtr pod = pod_with(std::format(R"({{"status":{}}})", one.status));
    EXPECT_EQ(pod->state.reason.view(), one.reason) << one.status;
    EXPECT_EQ(pod->state.in_trouble(), one.in_trouble) << one.status;
    EXPECT_FALSE(pod->state.ready) << one.status;
  }
}

TEST(PodState, IsStartingUntilItHasBeenReadyOrSomethingFails) {
  const auto is_starting = [](std::string_view phase, int unready_since, std::string_view container) {
    return pod_with(std::format(R"({{"status":{{"phase":"{}","containerStatuses":[{{{}}}],"conditions":
        [{{"type":"Ready","status":"False","lastTransitionTime":"2026-01-01T00:00:0{}Z"}}]}}}})",
                                phase, container, unready_since))
        ->state.starting;
  };
  const std::string running = R"("state":{"running":{"startedAt":"2026-01-01T00:00:05Z"}})";
  EXPECT_TRUE(is_starting("Pending", 0, R"("state":{"waiting":{"reason":"ContainerCreating"}})"));
  EXPECT_TRUE(is_starting("Running", 0, running));
  EXPECT_FALSE(is_starting("Pending", 0, R"("state":{"waiting":{"reason":"ErrImagePull"}})"));
  EXPECT_FALSE(is_starting("Running", 9, running));
  EXPECT_FALSE(is_starting("Running", 0, running + R"(,"restartCount":1)"));
  EXPECT_FALSE(pod_with()->state.starting);
}

PodPtr pod_with_terms(std::string_view terms) {
  return pod_with(std::format(R"({{"spec":{{"nodeName":null,"nodeSelector":null,"affinity":{{"nodeAffinity":
      {{"requiredDuringSchedulingIgnoredDuringExecution":{{"nodeSelectorTerms":[{}]}}}}}}}}}})",
                              terms));
}

TEST(PodPlacement, AnUnboundPodKnowsItsNode) {
  const PodPtr pod =
      pod_with_terms(R"({"matchFields":[{"key":"metadata.name","operator":"In","values":["edge-7"]}]})");
  EXPECT_EQ(pod->node, "edge-7");
  EXPECT_FALSE(pod->bound);
}

TEST(PodPlacement, NeedsThePoolOnlyIfEveryTermDoes) {
  const std::string term =
      R"({"matchExpressions":[{"key":"loadbalance.caicloud.io/web.public","operator":"Exists"}]})";
  EXPECT_TRUE(pod_with_terms(term)->needs_pool);
  EXPECT_FALSE(pod_with_terms(term + ",{}")->needs_pool);
  EXPECT_FALSE(pod_with_terms("")->needs_pool);
}

TEST(Dangling, OurPodsAreJudgedByOwnerNodeAndPhase) {
  const PodContext fine{"lb-1", false, true, true, true};
  const PodContext off_pool{"lb-1", false, true, true, false};
  const PodContext off_pool_static{"lb-1", false, true, false, false};
  const PodContext nothing_left{};
  const PodContext frozen{.load_balancer_uid = "lb-1", .frozen = true};
  const struct {
    const char *rule, *changes;
    PodContext context;
    std::vector<Fault> expected;
  } cases[] = {
      {"healthy", "{}", fine, {}},
      {"all gone", "{}", nothing_left, {Fault::DaemonSetGone, Fault::LeftPool}},
      {"orphaned", kOwnerless, fine, {Fault::Orphaned}},
      {"off the pool", "{}", off_pool, {Fault::LeftPool}},
      {"not yet on a node", R"({"spec":{"nodeName":null}})", off_pool, {}},
      {"freed from the pool by hand", R"({"spec":{"nodeSelector":null}})", off_pool_static, {}},
      {"failed on affinity",
       R"({"status":{"phase":"Failed","reason":"NodeAffinity"}})",
       fine,
       {Fault::NodeAffinity}},
      {"failed otherwise", R"({"status":{"phase":"Failed","reason":"Evicted"}})", fine, {}},
      {"frozen", "{}", frozen, {}},
      {"terminating", R"({"metadata":{"deletionTimestamp":"2026-01-01T00:00:00Z"}})", nothing_left, {}},
      {"mirror", R"({"metadata":{"annotations":{"kubernetes.io/config.mirror":"x"}}})", nothing_left, {}},
      {"labels alone",
       R"({"metadata":{"ownerReferences":null,"labels":{"pod-template-generation":null}}})",
       nothing_left,
       {}},
      {"another namespace's labels", R"({"metadata":{"namespace":"shop"}})", nothing_left, {}},
      {"another kind of DaemonSet",
       R"({"metadata":{"ownerReferences":[{"apiVersion":"apps.kruise.io/v1","kind":"DaemonSet","controller":true}]}})",
       nothing_left,
       {}},
      {"an owner that is no controller",
       R"({"metadata":{"ownerReferences":[{"kind":"ConfigMap"}]}})",
       nothing_left,
       {}},
      {"a Deployment's, off the pool", kOfReplicaSet, off_pool_static, {Fault::LeftPool}},
      {"a Deployment's, with no chain left", kOfReplicaSet, nothing_left, {}},
  };
  for (const auto& one : cases) {
    EXPECT_EQ(faults_of(*pod_with(one.changes), one.context), one.expected) << one.rule;
  }
}

TEST(Dangling, OthersOrphansGoOnlyWhenNamed) {
  const PodPtr owned = pod_with(R"({"metadata":{"namespace":"shop"}})");
  const PodPtr orphan =
      pod_with(R"({"metadata":{"namespace":"shop","ownerReferences":null,"labels":{"app":"x"}}})");
  EXPECT_EQ(judge_foreign(*owned, true, {}), ClusterVerdict::Keep);
  EXPECT_EQ(judge_foreign(*owned, false, {}), ClusterVerdict::DaemonSetGone);
  EXPECT_EQ(judge_foreign(*orphan, false, {}), ClusterVerdict::KeepOrphan);
  EXPECT_EQ(judge_foreign(*orphan, false, *kube::Selector::parse("app=y")), ClusterVerdict::KeepOrphan);
  EXPECT_EQ(judge_foreign(*orphan, false, *kube::Selector::parse("app=x")), ClusterVerdict::Orphaned);
  EXPECT_EQ(judge_foreign(*pod_with(), false, {}), ClusterVerdict::Keep);
}

TEST(GracePeriods, TheGraceRunsOnlyWhileTheSameFaultLasts) {
  const Instant start;
  const CleanupCandidate orphaned{pod_with(), Fault::Orphaned};
  const CleanupCandidate off_pool{pod_with(), Fault::LeftPool};
  GracePeriods graces(60s);
  EXPECT_THAT(graces.review({orphaned}, start), IsEmpty());
  EXPECT_THAT(graces.review({off_pool}, start + 30s), IsEmpty());
  EXPECT_THAT(graces.review({orphaned}, start + 60s), IsEmpty());
  EXPECT_EQ(graces.next_due(start + 60s), start + 120s);
  EXPECT_EQ(graces.review({orphaned}, start + 120s).size(), 1U);
  EXPECT_EQ(graces.next_due(start + 120s), std::nullopt);
  graces.postpone(orphaned, start + 200s);
  EXPECT_THAT(graces.review({orphaned}, start + 199s), IsEmpty());
  graces.forget(orphaned.pod->uid);
  EXPECT_THAT(graces.review({orphaned}, start + 200s), IsEmpty());
  EXPECT_EQ(graces.next_due(start + 200s), start + 260s);
}

TEST(DeleteBudget, RenewsAfterTheInterval) {
  const Instant start;
  DeleteBudget budget(60s);
  for (int i = 0; i < DeleteBudget::kPerInterval; ++i) {
    ASSERT_FALSE(budget.exhausted(start + 1s));
    budget.spend(start + 1s);
  }
  EXPECT_TRUE(budget.exhausted(start + 60s));
  budget.spend(start + 61s);
  EXPECT_FALSE(budget.exhausted(start + 61s));
}

TEST(CurrentPods, ADaemonSetWantsAnUpToDateReadyPodOnEachNode) {
  const CurrentPods current = current_pods(
      {api::kDaemonSets, "web", "public-proxy", "ds-1", "new"},
      {pod_with(
           R"({"metadata":{"name":"old","annotations":{"loadbalance.caicloud.io/revision":"old"}},"spec":{"nodeName":"edge-2"}})"),
       pod_with(), pod_with(R"({"spec":{"nodeName":"left"}})"), pod_with(kOwnerless),
       pod_with(R"({"metadata":{"deletionTimestamp":"2026-01-01T00:00:00Z"},"spec":{"nodeName":"edge-3"}})")},
      {"edge-1", "edge-2", "edge-3"});
  EXPECT_EQ(current.wanted, 3U);
  EXPECT_EQ(current.ready, 2U);
  EXPECT_THAT(current.awaited, ElementsAre("old on edge-2 (not updated yet)", "no pod on edge-3"));
  EXPECT_FALSE(current.in_trouble);
}

TEST(CurrentPods, ADeploymentsEvictedPodIsListedButNotAwaited) {
  Pod evicted = *pod_with(kOfReplicaSet);
  evicted.state = {.phase = kube::Symbol("Failed")};
  Pod of_another = *pod_with(kOfReplicaSet);
  of_another.controller->name = kube::Symbol("public-proxy-nginx-x1y2z-abc");
  const std::vector pods{pod_with(kOfReplicaSet), std::make_shared<const Pod>(evicted),
                         std::make_shared<const Pod>(of_another)};

  Workload deployment{api::kDeployments, "web", "public-proxy", "d-1", "", 1};
  EXPECT_EQ(current_pods(deployment, pods, {"edge-1"}).pods.size(), 2U);
  EXPECT_THAT(current_pods(deployment, pods, {"edge-1"}).awaited, IsEmpty());
  deployment.replicas = 3;
  EXPECT_THAT(current_pods(deployment, pods, {"edge-1"}).awaited, ElementsAre("2 pods not created"));
}

}  // namespace
}  // namespace lbo::pods
