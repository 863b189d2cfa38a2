#include "operator/proxy/report.hpp"

#include <gmock/gmock.h>

#include "builders.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/scheduling.hpp"

namespace lbo::proxy {
namespace {

using builders::balancer_with;
using ::testing::HasSubstr;

constexpr const char* kTraefikOnOneNode = R"({"nodes":{"names":["edge-1"]},"proxy":{"type":"traefik"}})";

ProxyState serving() {
  const pods::Workload workload{api::kDaemonSets, "web", "public-proxy", "ds-1"};
  return {.workload = workload,
          .current = pods::current_pods(workload, {builders::pod_with()}, {"edge-1"}),
          .host_ports = {{80, "TCP", "192.0.2.1"}}};
}

TEST(Report, GivesTheReasonThatComesFirst) {
  const std::pair<const char*, void (*)(ProxyState&)> cases[] = {
      {"PodsReady", [](ProxyState&) {}},
      {"Frozen", [](ProxyState& s) { s.frozen = true; }},
      {"InvalidSpec", [](ProxyState& s) { s.invalid = "x"; }},
      {"ApplyFailed", [](ProxyState& s) { s.shortfall = {.foreign = {"a"}, .failed = {"b"}}; }},
      {"OwnedByOther", [](ProxyState& s) { s.shortfall = {.foreign = {"a"}, .pending = {"b"}}; }},
      {"ServiceAccountMissing", [](ProxyState& s) { s.missing_account = "x"; }},
      {"PortConflict", [](ProxyState& s) { s.neighbours = {{"web/b", {"edge-1"}, {{80}}}}; }},
      {"PodsReady",
       [](ProxyState& s) {
         s.neighbours = {{"web/b", {"edge-1"}, {{80, "UDP"}, {80, "TCP", "192.0.2.2"}, {81}}}};
       }},
      {"TaintNotTolerated", [](ProxyState& s) { s.repelling_nodes = {"edge-2"}; }},
      {"AccessDenied", [](ProxyState& s) { s.denied = {"secrets"}; }},
      {"BackendMissing", [](ProxyState& s) { s.missing_backends = {"x"}; }},
      {"PodsReady", [](ProxyState& s) { s.other_classes = {"traefik"}; }},
      {"UnmetRequirement", [](ProxyState& s) { s.needs.unmet = {"x"}; }},
      {"GatewayAPIMissing", [](ProxyState& s) { s.shortfall.unavailable = {{{kGatewayClasses}, true}}; }},
      {"ApplyFailed", [](ProxyState& s) { s.shortfall.unavailable = {{{kGatewayClasses}, false}}; }},
      {"PodsReady", [](ProxyState& s) { s.shortfall.unavailable = {{{kIngresses}, false}}; }},
      {"Progressing", [](ProxyState& s) { s.workload.uid = ""; }},
      {"Progressing", [](ProxyState& s) { s.current.awaited = {"x"}; }},
      {"PodsNotReady", [](ProxyState& s) { s.current = {.ready = 1, .awaited = {"x"}, .in_trouble = true}; }},
  };
  for (const auto& [reason, change] : cases) {
    ProxyState state = serving();
    change(state);
    const ProxyReport report = make_report(balancer_with(kTraefikOnOneNode), state);
    EXPECT_EQ(report.ready.reason, reason);
    EXPECT_EQ(report.ready.ok, report.ready.reason == "PodsReady") << reason;
    EXPECT_TRUE(report.accessible) << reason;
  }
}

TEST(Report, NoPodIsReadyOnlyIfNoneWasAskedFor) {
  const ProxyState empty{.workload = serving().workload};
  EXPECT_FALSE(make_report(balancer_with(kTraefikOnOneNode), empty).ready.ok);
  const auto report = make_report(
      balancer_with(
          R"({"nodes":{"selector":{"matchLabels":{"a":"b"}},"replicas":0},"proxy":{"type":"traefik"}})"),
      empty);
  EXPECT_EQ(report.ready.reason, "ScaledToZero");
  EXPECT_FALSE(report.accessible);
}

TEST(Report, SaysWhatIsNotRun) {
  const auto report =
      make_report(balancer_with(R"({"proxy":{"type":"nginx","portRanges":[{"start":1,"end":2}]}})"), {});
  EXPECT_EQ(report.ready.reason, "NotSupported");
  EXPECT_THAT(report.ready.message, HasSubstr("portRanges"));
  EXPECT_TRUE(report.status.empty());
  EXPECT_EQ(make_report(balancer_with("{}"), {}).ready.reason, "NoProxyRequested");
}

TEST(Scheduling, OnlyAnUntoleratedHardTaintRepels) {
  const Scheduling plain({}, {}, "");
  EXPECT_FALSE(plain.repelled_by({"a", "", "PreferNoSchedule"}));
  EXPECT_FALSE(plain.repelled_by({"node.kubernetes.io/not-ready", "", "NoExecute"}));
  EXPECT_TRUE(plain.repelled_by({"b", "", "NoSchedule"}));
  EXPECT_FALSE(Scheduling({}, {{.key = "b"}}, "").repelled_by({"b", "", "NoSchedule"}));
}

}  // namespace
}  // namespace lbo::proxy
