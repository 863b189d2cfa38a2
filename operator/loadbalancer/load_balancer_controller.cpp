#include "operator/loadbalancer/load_balancer_controller.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "informer/pager.hpp"
#include "operator/nodes/patch.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::loadbalancer {
namespace {

/// A pass costs in proportion to the members, and each patch of a member asks for one. So only a pool this
/// small is reconciled at once; others wait for their status's interval.
constexpr std::size_t kLargestPromptPool = 16;
/// A pod that runs for this long without becoming ready has its account's rights reviewed.
constexpr std::chrono::seconds kUsualTimeToReady{4};
constexpr std::chrono::seconds kRemovalRecheck{30};

/// Whether anything differs that a pool or a status reads. The board tells of the labels that sources read.
bool health_differs(const api::Node& a, const api::Node& b) {
  const auto health = [](const api::Node& node) {
    return std::tie(node.ready, node.network_unavailable, node.cordoned, node.deleting, node.taints,
                    node.address, node.other_address);
  };
  return health(a) != health(b) || a.labels.find(kExcludeLabel) != b.labels.find(kExcludeLabel);
}

/// Whether the stored status sends clients to a member that no longer answers.
bool lists_a_dead_proxy(const api::LoadBalancer& balancer, const Health& health,
                        const informer::Indexer<api::Node>& nodes) {
  return health.proxy.on_members &&
         std::ranges::any_of(stored_members(balancer.status), [&](const auto& member) {
           const auto node = nodes.find(member.first);
           return member.second != MemberState::Joining && !(node && health.of(*node).proxy_serves);
         });
}

}  // namespace

LoadBalancerController::LoadBalancerController(runtime::Environment& environment,
                                               nodes::NodeController& nodes,
                                               const proxy::ProxyOptions& options,
                                               addresses::Options floating)
    : environment_(environment),
      nodes_(nodes),
      balancers_(environment.caches.add<api::LoadBalancer>(
          "loadbalancers", {.target = {api::kLoadBalancers}, .page_size = 100})),
      proxies_(environment, balancers_, nodes.informer(), options),
      addresses_(environment, balancers_, nodes.informer(), std::move(floating), options.allowed_namespaces,
                 [this](const std::string& key) { enqueue(key); }),
      sweeper_(environment, proxies_.pods().cache(), options.cleanup,
               [this](const pods::Pod& pod) { return proxies_.observer().context(pod); }),
      assignments_({nodes.informer().cache(), balancers_.cache(), nodes.board(), proxies_.observer(),
                    addresses_.cluster()}),
      statuses_(environment, api::kLoadBalancers, balancers_),
      reporter_(environment),
      controller_(environment, statuses_.name(), api::kLoadBalancers.kind, environment.workers,
                  [this](const workqueue::Queue::Item& item) { return reconcile(item.key()); }) {
  nodes.depends_on(balancers_);
  nodes.enqueue_to(nodes::Source::Stage::LoadBalancer, [this](const std::string& key) { enqueue(key); });
  proxies_.on_object_change([this](const std::string& key) {
    proxies_.expire(key);
    enqueue(key);
    sweeper_.wake();
  });
}

void LoadBalancerController::start() {
  addresses_.start();
  started_ = true;
  for (const auto& node : nodes_.informer().cache().all()) {
    assignments_.node_changed(nullptr, node.get(), environment_.clock.wall());
  }
  nodes_.informer().on_change([this](const auto& change) { node_changed(change); });

  start_from_stored_state();
  environment_.caches.on_relisted([this] { start_from_stored_state(); });
  balancers_.on_change([this](const auto& change) { balancer_changed(change); });
  for (const std::string& key : std::exchange(early_, {})) enqueue(key);
  proxies_.pods().on_change([this](const auto& change) { pod_changed(change); });
  proxies_.other_classes().on_change([this](const auto&) {
    for (const BalancerPtr& balancer : balancers_.cache().all()) {
      if (balancer->proxy) enqueue(balancer->key());
    }
  });
  sweeper_.start();
  controller_.start();
}

/// Drops the decisions in memory, so that each load balancer goes on from its status and its nodes' marks.
void LoadBalancerController::start_from_stored_state() {
  std::vector<BalancerPtr> by_age(std::from_range, balancers_.cache().all());
  std::ranges::stable_sort(by_age, {}, &api::LoadBalancer::created);
  for (const BalancerPtr& balancer : by_age) {
    assignments_.forget(balancer->key());
    balancer_changed({nullptr, balancer});
  }
}

void LoadBalancerController::enqueue(const std::string& key) {
  if (!started_) {
    early_.insert(key);
    return;
  }
  const http::Duration wait = statuses_.outdated(key);
  const bool prompt = assignments_.moving_size(key).value_or(kLargestPromptPool + 1) <= kLargestPromptPool;
  controller_.enqueue_after(key, prompt ? http::Duration::zero() : wait);
}

/// The source changes here and not in the reconcile, so that no node is written from a spec that the cache
/// knows to be out of date.
void LoadBalancerController::balancer_changed(const informer::Change<api::LoadBalancer>& change) {
  const auto& [before, after] = change;
  const std::string key = change.latest().key();
  if (!after || after->deleting) {
    assignments_.forget(key);
    nodes_.drop(nodes::source_id(api::kLoadBalancers, key));
  } else if (!before || before->revision() != after->revision()) {
    put_source(*after);
  } else if (before->is_static == after->is_static) {
    return enqueue(key);
  }
  proxies_.expire(key);
  sweeper_.wake();
  statuses_.outdated(key);
  controller_.enqueue(key);
  for (const std::string& other : proxies_.observer().affected_by(change)) enqueue(other);
  // It may have given up a port.
  if (!before || !before->proxy) return;
  for (const std::string& other : assignments_.wanting_spares()) enqueue(other);
}

void LoadBalancerController::put_source(const api::LoadBalancer& balancer) {
  if (auto source = assignments_.source_for(balancer)) nodes_.put(std::move(source));
}

void LoadBalancerController::pod_changed(const informer::Change<pods::Pod>& change) {
  const auto& [before, after] = change;
  if (before && after && before->controller != after->controller) sweeper_.owner_changed(*after);
  sweeper_.wake();
  for (const pods::Pod* pod : {before.get(), after.get()}) {
    const BalancerPtr balancer = pod != nullptr ? proxies_.observer().balancer_of(*pod) : nullptr;
    if (!balancer) continue;
    // A pod that goes may free objects that were held for it, and its successor needs the ServiceAccount.
    if (!after) proxies_.expire(balancer->key());
    if (pod == after.get() && proxy::runs_unready(*pod))
      proxies_.expire(balancer->key(), environment_.clock.now() + kUsualTimeToReady);
    enqueue(balancer->key());
  }
}

void LoadBalancerController::node_changed(const informer::Change<api::Node>& change) {
  const auto& [before, after] = change;
  for (const std::string& key : proxies_.observer().affected_by(change)) {
    enqueue(key);
    sweeper_.wake();
  }
  const bool health_changed = !before || !after || health_differs(*before, *after);
  if (!health_changed && !api::reserved_labels_differ(*before, *after)) return;
  for (const std::string& key : assignments_.wanting_as_spare(change.latest()))
    controller_.enqueue_after(key, statuses_.outdated(key));
  if (!health_changed) return;
  assignments_.node_changed(before.get(), after.get(), environment_.clock.wall());
  for (const nodes::SourceClaim& claim : nodes_.board().claims_on(change.latest().name)) {
    const nodes::Source& source = *nodes_.board().find(claim.source);
    if (source.stage() == nodes::Source::Stage::LoadBalancer) enqueue(source.key());
  }
}

http::Task<runtime::Outcome> LoadBalancerController::reconcile(std::string key) {
  co_await nodes_.settle();
  const BalancerPtr balancer = balancers_.cache().find(key);
  if (!balancer || balancer->deleting) co_return co_await remove(std::move(key));

  // The nodes go first, since a failover must not wait for the proxy's objects.
  kube::Result<void> stepped = co_await step_nodes(balancer);
  kube::Result<void> synced;
  if (proxies_.valid_until(key) <= environment_.clock.now()) {
    synced = co_await proxies_.sync(*balancer);
    // The status is to describe the cluster as it is now.
    if (stepped && balancer->proxy) stepped = co_await step_nodes(balancer);
  }
  runtime::Outcome written = co_await write_status(balancer);

  // The queue keeps only the sooner of two delays, so each pass asks again for all that are outstanding.
  const pods::Instant due = proxies_.valid_until(key);
  if (due > environment_.clock.now() && due != pods::Instant::max())
    controller_.enqueue_after(key, due - environment_.clock.now());
  if (const auto* const again = std::get_if<runtime::CheckAgain>(&written))
    controller_.enqueue_after(key, again->after);
  if (!stepped) co_return runtime::Retry{std::move(stepped.error())};
  if (!synced && !std::holds_alternative<runtime::Retry>(written))
    co_return runtime::Retry{std::move(synced.error())};
  co_return written;
}

http::Task<runtime::Outcome> LoadBalancerController::remove(std::string key) {
  statuses_.forget(key);
  reporter_.forget(key);
  // How a load balancer is deleted decides whether its objects go or stay; the garbage collector sees to
  // that.
  if (balancers_.cache().find(key)) co_return runtime::Settled();
  kube::Result<bool> removed = co_await proxies_.remove(std::move(key));
  if (!removed) co_return runtime::Retry{std::move(removed.error())};
  if (!*removed) co_return runtime::CheckAgain{kRemovalRecheck};
  co_return runtime::Settled();
}

http::Task<LoadBalancerController::BalancerPtr> LoadBalancerController::still_current(BalancerPtr begun) {
  co_await nodes_.settle();
  BalancerPtr current = balancers_.cache().find(begun->key());
  co_return current && !current->deleting && current->revision() == begun->revision() ? current : nullptr;
}

Health LoadBalancerController::health_of(const api::LoadBalancer& balancer, proxy::Health proxy) const {
  Health health{.proxy = std::move(proxy)};
  if (assignments_.needs_agent(balancer.key())) {
    const addresses::Cluster& cluster = addresses_.cluster();
    health.agent_on = [&cluster, &balancer](const std::string& node) {
      return AgentHealth{addresses::can_hold(balancer, node, cluster), cluster.agents.is_present(node)};
    };
    health.has_services = !cluster.services_of(balancer.key()).announced.empty();
  }
  return health;
}

/// Decides which nodes the load balancer has, and then tells its addresses.
http::Task<kube::Result<void>> LoadBalancerController::step_nodes(BalancerPtr balancer) {
  const std::string key = balancer->key();
  balancer = co_await still_current(balancer);
  if (!balancer) co_return kube::Result<void>();
  if (assignments_.is_outdated(*balancer)) put_source(*balancer);
  nodes::NodeNames confirmed;
  std::optional<proxy::Health> live;
  while (true) {
    balancer = co_await still_current(balancer);
    if (!balancer) co_return kube::Result<void>();
    const kube::Time now = environment_.clock.wall();
    const auto decision =
        assignments_.decide(*balancer, health_of(*balancer, live ? *live : proxies_.health(*balancer)), now,
                            published_members(balancer->status));
    if (!decision) co_return kube::Result<void>();

    if (!std::ranges::includes(confirmed, decision->step.to_confirm)) {
      confirmed.insert_range(decision->step.to_confirm);
      auto health = co_await read_from_server(balancer, decision->step.to_confirm);
      if (!health) co_return std::unexpected(std::move(health.error()));
      live = std::move(*health);
      continue;
    }
    reporter_.stepped(*balancer, assignments_.assignment_of(*balancer).pool, decision->step);
    if (auto source = assignments_.commit(*balancer, *decision)) nodes_.put(std::move(source));
    if (const auto next = decision->step.next_step) controller_.enqueue_after(key, *next - now);
    break;
  }
  balancer = co_await still_current(balancer);
  if (balancer && assignments_.has_chosen(key)) {
    addresses_.set_pool(
        *balancer, address_pool(*balancer, assignments_, health_of(*balancer, proxies_.health(*balancer))));
  }
  co_return kube::Result<void>();
}

/// Brings the load balancer and these nodes up to date in the caches, and returns its pods' health.
http::Task<kube::Result<proxy::Health>> LoadBalancerController::read_from_server(BalancerPtr balancer,
                                                                                 nodes::NodeNames names) {
  auto object = informer::decode_reply<api::LoadBalancer>(
      co_await environment_.client.get({api::kLoadBalancers, balancer->ns, balancer->name}));
  if (!object) co_return std::unexpected(std::move(object.error()));
  balancers_.learn(std::make_shared<const api::LoadBalancer>(std::move(*object)));

  for (const std::string& name : names) {
    auto node = co_await nodes::read_node(environment_.client, name);
    if (!node) co_return std::unexpected(std::move(node.error()));
    const auto cached = nodes_.informer().cache().find(name);
    const auto live = std::make_shared<const api::Node>(std::move(*node));
    if (cached && informer::is_older(cached->resource_version, live->resource_version) &&
        cached->not_ready_since != live->not_ready_since) {
      assignments_.not_ready().restart(*live, environment_.clock.wall());
    }
    nodes_.informer().learn(live);
  }
  co_return co_await proxies_.read_health(*balancer);
}

http::Task<runtime::Outcome> LoadBalancerController::write_status(BalancerPtr begun) {
  const BalancerPtr balancer = co_await still_current(std::move(begun));
  if (!balancer) co_return runtime::Settled();
  const std::string key = balancer->key();
  // A pool that could not confirm its first step has nothing to add to what is stored.
  if (!assignments_.has_chosen(key)) co_return runtime::Settled();

  const Health health = health_of(*balancer, proxies_.health(*balancer));
  const bool can_wait = nodes_.board().is_busy(nodes::source_id(api::kLoadBalancers, key)) &&
                        !lists_a_dead_proxy(*balancer, health, nodes_.informer().cache());
  if (const auto wait = statuses_.wait_before_write(key, can_wait, addresses_.review_interval(key)))
    co_return runtime::CheckAgain{*wait};

  const Observation seen =
      observe(*balancer, assignments_, health, proxies_.report(*balancer),
              [&](const addresses::Pool& pool) { return addresses_.status_of(*balancer, pool); });
  reporter_.measure(*balancer, seen);
  runtime::Outcome outcome =
      co_await statuses_.write(*balancer, status_of(*balancer, seen), seen.frozen.has_value());
  if (std::holds_alternative<runtime::Settled>(outcome)) reporter_.status_written(*balancer, seen);
  co_return outcome;
}

}  // namespace lbo::loadbalancer
