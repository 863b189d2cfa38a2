#include "operator/loadbalancer/reporter.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "operator/addresses/grant.hpp"
#include "operator/loadbalancer/pool_report.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::loadbalancer {
namespace {

constexpr runtime::Metrics::Name kDesiredNodes{"lb_operator_loadbalancer_desired_nodes",
                                               "Nodes that the load balancer should have."};
constexpr runtime::Metrics::Name kReadyNodes{"lb_operator_loadbalancer_ready_nodes",
                                             "Nodes that carry the load balancer's label and are Ready."};
constexpr runtime::Metrics::Name kDesiredProxies{"lb_operator_loadbalancer_desired_proxies",
                                                 "Proxies that the load balancer should have."};
constexpr runtime::Metrics::Name kServingProxies{
    "lb_operator_loadbalancer_serving_proxies",
    "Proxies that are Ready and not terminating, on nodes that are up."};

constexpr runtime::Metrics::Name kFloatingReady{
    "lb_operator_floating_ready",
    "1 while every floating address that the load balancer should have answers."};

runtime::MetricLabels balancer_labels(const std::string& key) {
  const auto balancer = informer::Object::with_key(key);
  return {{"namespace", balancer.ns}, {"name", balancer.name}};
}

prometheus::Counter& failover_counter(runtime::Metrics& metrics, NodeHealth reason) {
  return metrics.counter({"lb_operator_failovers_total", "Pool members that were replaced, by reason."},
                         {{"reason", std::string(reason_of(reason))}});
}

}  // namespace

Reporter::Reporter(runtime::Environment& environment) : environment_(environment) {
  // A series that starts at 1 hides its first step from `increase`.
  for (int number = 0; number <= std::to_underlying(NodeHealth::Deleted); ++number) {
    const auto reason = static_cast<NodeHealth>(number);
    if (reason != NodeHealth::Flapping) failover_counter(environment.metrics, reason);
  }
}

void Reporter::measure(const api::LoadBalancer& balancer, const Observation& seen) {
  const runtime::MetricLabels labels = balancer_labels(balancer.key());
  const auto set = [&](const runtime::Metrics::Name& name, auto count) {
    environment_.metrics.gauge(name, labels).Set(static_cast<double>(count));
  };
  set(kDesiredNodes, seen.assignment.desired);
  set(kReadyNodes,
      std::ranges::count_if(seen.members, [](const Member& member) { return member.node->ready; }));
  if (seen.providers.ready && addresses::has_floating_address(balancer)) {
    set(kFloatingReady, seen.providers.ready->ok ? 1 : 0);
  } else {
    environment_.metrics.remove_gauge(kFloatingReady, labels);
  }
  if (seen.proxies) {
    set(kDesiredProxies, seen.proxies->desired);
    set(kServingProxies, seen.proxies->serving);
  } else {
    for (const auto& name : {kDesiredProxies, kServingProxies})
      environment_.metrics.remove_gauge(name, labels);
  }
}

void Reporter::forget(const std::string& key) {
  for (const auto& name : {kDesiredNodes, kReadyNodes, kDesiredProxies, kServingProxies, kFloatingReady}) {
    environment_.metrics.remove_gauge(name, balancer_labels(key));
  }
}

void Reporter::stepped(const api::LoadBalancer& balancer, const PoolState* before, const PoolStep& step) {
  const runtime::Subject subject(api::kLoadBalancers, balancer);
  const std::string title = subject.to_string();
  for (const Handover& handover : step.completed) {
    const std::string note =
        std::format("{} replaces {}, {}", handover.to, handover.from, cause_of(handover, balancer.nodes));
    log::info({.controller = "loadbalancer", .object = title, .reason = "Failover"}, "failover: " + note);
    environment_.events.normal(subject, "Failover", note);
    failover_counter(environment_.metrics, handover.reason).Increment();
  }
  if (before == nullptr) return;
  for (const Handover& handover : before->handovers) {
    if (step.state.members.contains(handover.to) || !step.state.passed_over.contains(handover.to)) continue;
    const std::string note = std::format(
        "{} is given up as the replacement for {}: it could not be marked, or its proxy or its agent did "
        "not serve in time. See the load balancer's conditions",
        handover.to, handover.from);
    log::warn({.controller = "loadbalancer", .object = title, .reason = "ReplacementFailed"}, note);
    environment_.events.warning(subject, "ReplacementFailed", note);
  }
}

void Reporter::status_written(const api::LoadBalancer& before, const Observation& seen) {
  const boost::json::value* const was = before.status.if_contains("accessible");
  if (was == nullptr || *was != true || !seen.proxies || seen.proxies->serving > 0 ||
      seen.proxies->desired == 0)
    return;
  const runtime::Subject subject(api::kLoadBalancers, before);
  const std::string note =
      "the last proxy has stopped serving, so no request is answered: " + seen.proxy.ready.message;
  log::warn({.controller = "loadbalancer", .object = subject.to_string(), .reason = "NoProxyServing"}, note);
  environment_.events.warning(subject, "NoProxyServing", note);
}

}  // namespace lbo::loadbalancer
