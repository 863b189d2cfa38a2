#include "operator/nodes/planner.hpp"

#include <ranges>

#include <boost/json/value.hpp>
#include <gmock/gmock.h>

#include "operator/nodes/ledger.hpp"
#include "operator/nodes/patch.hpp"

namespace lbo::nodes {
namespace {

constexpr const char* kOurLabel = "loadbalance.caicloud.io/web.a";

api::Taint dedicated(const char* mark, const char* effect = "NoSchedule") {
  return {api::kDedicatedTaint, mark, effect};
}

struct PlanCase {
  const char* rule;
  api::NodeState node;
  Ledger ledger;
  std::vector<std::pair<const char*, Claim>> claims;
  std::vector<std::string> edits;
  Ledger ledger_after;
  std::vector<std::string> losers;
};

std::vector<PlanCase> label_cases() {
  const Ledger a_owns_k{{{"A", {.labels = {"k"}}}}};
  const Ledger b_owns_k{{{"B", {.labels = {"k"}}}}};
  const Ledger::Originals was_one{.labels = {{"k", "1"}}};
  const Ledger a_replaced_one{a_owns_k.sources, was_one};
  const api::NodeState has_two{.labels = {{"k", "2"}}};
  const Claim one{.labels = {{"k", "1"}}};
  const Claim two{.labels = {{"k", "2"}}};
  const api::NodeState has_one{.labels = {{"k", "1"}}};
  const api::NodeState from_rancher{.labels = {{"k", "1"}, {"old", "x"}},
                                    .rancher_labels = {kube::Symbol("k"), kube::Symbol("old")}};
  return {
      {"a missing label is added and owned", {}, {}, {{"A", one}}, {"+label k=1"}, a_owns_k},
      {"the same value, there first, is not owned", has_one, {}, {{"A", one}}, {}, {}},
      {"another value is overwritten, and noted", has_one, {}, {{"A", two}}, {"+label k=2"}, a_replaced_one},
      {"and is put back on release", has_two, a_replaced_one, {}, {"+label k=1"}, {}},
      {"also if the label has gone", {}, a_replaced_one, {}, {"+label k=1"}, {}},
      {"with no edit if it is there", has_one, a_replaced_one, {}, {}, {}},
      {"drift is no original",
       {.labels = {{"k", "3"}}},
       a_replaced_one,
       {{"A", two}},
       {"+label k=2"},
       a_replaced_one},
      {"an original passes on with its key",
       has_two,
       a_replaced_one,
       {{"B", two}},
       {},
       {b_owns_k.sources, was_one}},
      {"a frozen source keeps an original",
       has_two,
       a_replaced_one,
       {{"A", {.frozen = true}}},
       {},
       a_replaced_one},
      {"adopting notes no original",
       has_one,
       {},
       {{"A", {.labels = two.labels, .adopt = true}}},
       {"+label k=2"},
       a_owns_k},
      {"and drops one",
       has_two,
       a_replaced_one,
       {{"A", {.labels = two.labels, .adopt = true}}},
       {},
       a_owns_k},
      {"what is not owned stays on release", has_one, {}, {}, {}, {}},
      {"what is owned goes on release", has_one, a_owns_k, {}, {"-label k"}, {}},
      {"an entry for what is gone is dropped", {}, a_owns_k, {}, {}, {}},
      {"the later source wins", {}, {}, {{"A", one}, {"B", two}}, {"+label k=2"}, b_owns_k, {"A"}},
      {"sources that agree do not conflict", {}, {}, {{"A", one}, {"B", one}}, {"+label k=1"}, b_owns_k},
      {"ownership passes to the source that is left", has_one, b_owns_k, {{"A", one}}, {}, a_owns_k},
      {"a frozen source keeps what it has", has_one, a_owns_k, {{"A", {.frozen = true}}}, {}, a_owns_k},
      {"a frozen source adds nothing", {}, {}, {{"A", {.labels = one.labels, .frozen = true}}}, {}, {}},
      {"a frozen source holds off an earlier one",
       has_one,
       b_owns_k,
       {{"A", two}, {"B", {.frozen = true}}},
       {},
       b_owns_k,
       {"A"}},
      {"but not with a label that is gone",
       {},
       b_owns_k,
       {{"A", two}, {"B", {.frozen = true}}},
       {"+label k=2"},
       a_owns_k},
      {"a kept key keeps its value", has_one, a_owns_k, {{"A", {.kept_labels = {"k"}}}}, {}, a_owns_k},
      {"keeping does not take ownership", has_one, {}, {{"A", {.kept_labels = {"k"}}}}, {}, {}},
      {"Rancher's labels are taken over",
       from_rancher,
       {},
       {{"A", {.labels = one.labels, .adopted_labels = {"k", "old"}}}},
       {"-label old"},
       a_owns_k},
      {"a reserved label is ours with no ledger",
       {.labels = {{kOurLabel, "true"}}},
       {},
       {},
       {std::string("-label ") + kOurLabel},
       {}},
  };
}

std::vector<PlanCase> taint_cases() {
  const Ledger::Entry holds{.taints = {dedicated("").id()}};
  const api::NodeState marked{.taints = {dedicated("web.a")}};
  const Claim a{.taints = {dedicated("web.a")}};
  const Claim b{.taints = {dedicated("web.b")}};
  const std::string key(api::kDedicatedTaint);
  return {
      {"one key with two effects is two taints",
       {.taints = {{"t", "", "NoSchedule"}}},
       {},
       {{"A", {.taints = {{"t", "", "NoSchedule"}, {"t", "", "NoExecute"}}}}},
       {"+taint t:NoExecute"},
       {{{"A", {.taints = {"t:NoExecute"}}}}}},
      {"a new effect replaces the old",
       marked,
       {{{"A", holds}}},
       {{"A", {.taints = {dedicated("web.a", "NoExecute")}}}},
       {"+taint " + key + "=web.a:NoExecute", "-taint " + key + "=web.a:NoSchedule"},
       {{{"A", {.taints = {key + ":NoExecute"}}}}}},
      {"the oldest load balancer holds the taint",
       marked,
       {},
       {{"A", a}, {"B", b}},
       {},
       {{{"A", holds}}},
       {"B"}},
      {"and hands it on in one step",
       marked,
       {{{"A", holds}}},
       {{"B", b}},
       {"+taint " + key + "=web.b:NoSchedule"},
       {{{"B", holds}}}},
      {"a frozen load balancer keeps a taint with no ledger",
       marked,
       {},
       {{"A", {.taints = a.taints, .frozen = true}}},
       {},
       {}},
  };
}

void check_plan(const PlanCase& story) {
  SCOPED_TRACE(story.rule);
  api::Node node{{}, story.node};
  node.ledger = kube::Symbol(story.ledger.to_string());
  std::vector<SourceClaim> claims;
  claims.reserve(story.claims.size());
  for (const auto& [source, claim] : story.claims) claims.push_back({source, &claim});

  const Plan planned = plan(node, claims);
  EXPECT_EQ(std::vector(std::from_range, planned.edits | std::views::transform(&Edit::to_string)),
            story.edits);
  EXPECT_EQ(std::vector(std::from_range, planned.losses | std::views::transform(&Loss::loser)), story.losers);
  const api::Node after = applied(node, planned);
  EXPECT_EQ(after.ledger.view(), story.ledger_after.to_string());
  EXPECT_TRUE(plan(after, claims).empty());
}

TEST(Planner, Labels) {
  for (const PlanCase& story : label_cases()) check_plan(story);
}

TEST(Planner, Taints) {
  for (const PlanCase& story : taint_cases()) check_plan(story);
}

TEST(Planner, UnreadableLedgerAllowsOnlyReservedAdditions) {
  const Claim claim{.labels = {{kOurLabel, "true"}, {"k", "1"}}};
  const std::vector<SourceClaim> claims{{"A", &claim}};
  for (const char* text :
       {"{", "[]", R"({"sources":{}})", R"({"version":2,"sources":{}})", R"({"version":4,"sources":{}})",
        R"({"version":3,"sources":{"A":{"labels":["k"]}}})",
        R"({"version":1,"sources":{"A":{"labels":["k"]}},"originals":{"labels":{"k":"1"}}})",
        R"({"version":3,"sources":{"A":{"labels":["k"]}},"originals":{"labels":{"k":1}}})",
        R"({"version":3,"sources":{"A":{"labels":["k"]}},"originals":{"taints":{"k":"1"}}})",
        R"({"version":1,"sources":{"A":{"labels":[1]}}})",
        R"({"version":1,"sources":{"A":{"annotations":[]}}})"}) {
    const Plan planned =
        plan({{}, {.taints = {dedicated("web.gone")}, .ledger = kube::Symbol(text)}}, claims);
    EXPECT_TRUE(planned.unreadable_ledger) << text;
    EXPECT_EQ(planned.ledger, std::nullopt);
    ASSERT_EQ(planned.edits.size(), 1);
    EXPECT_EQ(planned.edits[0].key, kOurLabel);
  }
}

// Nodes in clusters carry this text: every later version must read it.
TEST(Ledger, VersionOneIsReadAndWritten) {
  constexpr std::string_view kStored =
      R"({"version":1,"sources":{"HostInventory/racks":{"labels":["rack"]},)"
      R"("NodeProfile/edge":{"labels":["a","b"],"taints":["t:NoSchedule"]}}})";
  const Ledger ledger{
      {{"HostInventory/racks", {{"rack"}, {}}}, {"NodeProfile/edge", {{"a", "b"}, {"t:NoSchedule"}}}}};
  EXPECT_EQ(Ledger::parse(kStored), ledger);
  EXPECT_EQ(ledger.to_string(), kStored);
}

TEST(Ledger, VersionThreeIsReadAndWritten) {
  constexpr std::string_view kStored =
      R"({"version":3,"sources":{"NodeProfile/edge":{"labels":["a"],"taints":["t:NoSchedule"],"annotations":["n"]}},)"
      R"("originals":{"labels":{"a":""},"taints":{"t:NoSchedule":"x"},"annotations":{"n":"two\nlines"}}})";
  const Ledger ledger{
      {{"NodeProfile/edge", {{"a"}, {"t:NoSchedule"}, {"n"}}}},
      {.labels = {{"a", ""}}, .taints = {{"t:NoSchedule", "x"}}, .annotations = {{"n", "two\nlines"}}}};
  EXPECT_EQ(Ledger::parse(kStored), ledger);
  EXPECT_EQ(ledger.to_string(), kStored);
  EXPECT_TRUE(has_originals(kStored));
}

TEST(Patch, HoldsTheVersionTheChangedKeysAndForeignTaintsWhole) {
  api::Taint foreign("theirs", "", "NoExecute");
  foreign.time_added = kube::Symbol("2026-01-01T00:00:00Z");
  const api::Node node{
      {.resource_version = "7"},
      {.labels = {{"theirs", "x"}, {kOurLabel, "true"}}, .taints = {dedicated("web.a"), foreign}}};
  EXPECT_EQ(kube::parse_json(patch_body(node, plan(node, {}))), kube::parse_json(R"({
      "metadata": {"resourceVersion": "7", "labels": {"loadbalance.caicloud.io/web.a": null}},
      "spec": {"taints": [{"key": "theirs", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}]}})"));
}

}  // namespace
}  // namespace lbo::nodes
