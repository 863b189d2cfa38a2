#include "operator/loadbalancer/load_balancer_controller.hpp"

#include <algorithm>

#include "operator/loadbalancer/pool.hpp"
#include "operator/loadbalancer/status.hpp"
#include "operator/runtime/caches.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::loadbalancer {
namespace {

constexpr runtime::Metrics::Name kDesiredNodes{"lb_operator_loadbalancer_desired_nodes",
                                               "Nodes that the load balancer should have."};
constexpr runtime::Metrics::Name kReadyNodes{"lb_operator_loadbalancer_ready_nodes",
                                             "Nodes that carry the load balancer's label and are Ready."};

runtime::MetricLabels balancer_labels(const api::LoadBalancer& balancer) {
  return {{"namespace", balancer.ns}, {"name", balancer.name}};
}

prometheus::Counter& failover_counter(runtime::Metrics& metrics, Standing cause) {
  return metrics.counter({"lb_operator_failovers_total", "Pool members that were replaced, by reason."},
                         {{"reason", std::string(name_of(cause))}});
}

}  // namespace

LoadBalancerController::LoadBalancerController(runtime::Environment& environment,
                                               nodes::NodeController& nodes, proxy::ProxyOptions options)
    : environment_(environment),
      nodes_(nodes),
      allowed_(options.allowed_namespaces),
      balancers_(environment.caches.add<api::LoadBalancer>(
          "loadbalancers", {.target = {api::kLoadBalancers}, .page_size = 100})),
      proxies_(environment, balancers_, nodes.informer(), std::move(options)),
      reporter_(environment, nodes, nodes::Source::Stage::LoadBalancer, api::kLoadBalancers, balancers_,
                [this](const api::LoadBalancer& balancer, const nodes::Board& board) {
                  return describe(balancer, board);
                }) {
  proxies_.on_report([this](const std::string& key) { reporter_.touch(key); });
  nodes.on_source(nodes::Source::Stage::LoadBalancer,
                  [this](nodes::Source& source) { announce_failovers(source); });
  // A series that starts at 1 hides its first step from `increase`.
  using enum Standing;
  for (const Standing cause : {NotReady, Cordoned, Excluded, WriteRefused, NoLongerMatches, Deleted}) {
    failover_counter(environment.metrics, cause);
  }
}

void LoadBalancerController::start() {
  nodes_.follow(
      api::kLoadBalancers, balancers_,
      [this](const api::LoadBalancer& balancer, const nodes::Source* previous) {
        return make_source(balancer, allowed_, previous);
      },
      [this](const api::LoadBalancer& balancer) {
        environment_.metrics.remove_gauge(kDesiredNodes, balancer_labels(balancer));
        environment_.metrics.remove_gauge(kReadyNodes, balancer_labels(balancer));
      });
  proxies_.start();
}

std::optional<nodes::Status> LoadBalancerController::describe(const api::LoadBalancer& balancer,
                                                              const nodes::Board& board) {
  const auto& source =
      dynamic_cast<const Dedication&>(*board.find(nodes::source_id(api::kLoadBalancers, balancer.key())));
  const nodes::Progress progress = board.progress(source.id());
  const auto& cache = nodes_.informer().cache();
  const auto ready = std::ranges::count_if(progress.marked,
                                           [&](const std::string& name) { return cache.find(name)->ready; });
  environment_.metrics.gauge(kDesiredNodes, balancer_labels(balancer))
      .Set(static_cast<double>(source.desired()));
  environment_.metrics.gauge(kReadyNodes, balancer_labels(balancer)).Set(static_cast<double>(ready));

  return proxies_.report(balancer).transform(
      [&](const proxy::ProxyReport& proxy) { return status_of(balancer, source, progress, cache, proxy); });
}

void LoadBalancerController::announce_failovers(nodes::Source& source) {
  auto* const pool = dynamic_cast<Pool*>(&source);
  if (pool == nullptr) return;
  for (const Failover& failover : pool->take_failovers()) {
    const runtime::Subject subject(api::kLoadBalancers, *balancers_.cache().find(source.key()));
    const std::string note = pool->tell(failover);
    log::info({.controller = "loadbalancer", .object = subject.to_string(), .reason = "Failover"},
              "failover: " + note);
    environment_.events.normal(subject, "Failover", note);
    failover_counter(environment_.metrics, failover.cause).Increment();
  }
}

}  // namespace lbo::loadbalancer
