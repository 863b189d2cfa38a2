#include "operator/addresses/addresses.hpp"

#include <algorithm>
#include <tuple>

#include "informer/pager.hpp"
#include "operator/addresses/narration.hpp"
#include "operator/addresses/next_orders.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::addresses {
namespace {

/// Every agent reads all of the orders at each write, so large ones are written less often.
constexpr std::chrono::microseconds kPausePerAddress{20};
constexpr std::chrono::microseconds kReviewIntervalPerAddress{100};
constexpr std::chrono::seconds kLongestCacheLag{5};

/// The ConfigMap for a queue's key, which is a load balancer's, or else the name of orders that have none.
std::string config_map_for(const std::string& key) {
  api::LoadBalancer balancer;
  static_cast<informer::Object&>(balancer) = informer::Object::with_key(key);
  return balancer.ns.empty() ? key : orders_name(balancer.mark());
}

}  // namespace

Addresses::Addresses(runtime::Environment& environment, informer::Informer<api::LoadBalancer>& balancers,
                     informer::Informer<api::Node>& nodes, Options options, api::AllowedNamespaces allowed,
                     Wake wake)
    : environment_(environment),
      balancers_(balancers),
      nodes_(nodes),
      cluster_{std::move(options), std::move(allowed), balancers.cache(), nodes.cache()},
      wake_(std::move(wake)) {
  if (!cluster_.options.agent_enabled) return;
  const auto own = [&](const kube::Resource& resource, std::string_view selector) {
    return informer::Collection{.target = {resource, environment.own_namespace},
                                .query = {.label_selector = std::string(selector)}};
  };
  reports_ = &environment.caches.add<Report>("agentreports", own(kReports, kReportKey));
  agent_pods_ = &environment.caches.add<pods::Pod>("agentpods", own(api::kPods, kAgentPodSelector));
  orders_ = &environment.caches.add<StoredOrders>("agentorders", own(api::kConfigMaps, kOrdersLabel));
  controller_.emplace(environment, "orders", api::kLoadBalancers.kind, environment.workers,
                      [this](const workqueue::Queue::Item& item) { return reconcile(item.key()); });
}

void Addresses::start() {
  cluster_.index();
  for (const auto& balancer : balancers_.cache().all())
    export_holders(environment_.metrics, {nullptr, balancer});
  balancers_.on_change([this](const auto& change) { balancer_changed(change); });
  nodes_.on_change([this](const auto& change) { node_changed(change); });
  if (!controller_) return;
  watch_agents();
  for (const auto& stored : orders_->cache().all()) {
    const std::string key = key_of(*stored);
    if (stored->orders && stored->orders->balancer == key) {
      cluster_.set_orders(key, std::shared_ptr<const Orders>(stored, &*stored->orders));
    }
    controller_->enqueue(key);
  }
  orders_->on_change([this](const auto& change) { orders_changed(change); });
  controller_->start();
}

void Addresses::set_pool(const api::LoadBalancer& balancer, Pool pool) {
  const std::string key = balancer.key();
  if (!has_floating_address(balancer)) {
    memory_.erase(key);
    return;
  }
  const auto [found, is_new] = memory_.try_emplace(key);
  if (!is_new && found->second.pool == pool) return;
  const bool members_changed = is_new || found->second.pool.members != pool.members;
  found->second.pool = std::move(pool);
  if (controller_) controller_->enqueue(key);
  if (members_changed) on_balancer_(key);
}

ProvidersStatus Addresses::status_of(const api::LoadBalancer& balancer, const Pool& pool) const {
  ProvidersStatus status = providers_status(balancer, pool, cluster_, environment_.clock.wall());
  if (const auto found = memory_.find(balancer.key()); found != memory_.end() && found->second.refused) {
    status.ready = {false, "OrdersRefused",
                    "the agents' orders cannot be written: " + *found->second.refused};
  }
  return status;
}

http::Duration Addresses::review_interval(const std::string& balancer) const {
  return kReviewIntervalPerAddress * cluster_.services_of(balancer).addresses;
}

const Pool* Addresses::pool_of(const std::string& balancer) const {
  const auto found = memory_.find(balancer);
  return found == memory_.end() ? nullptr : &found->second.pool;
}

void Addresses::refresh(const std::string& balancer) {
  if (controller_) controller_->enqueue(balancer);
  if (balancers_.cache().find(balancer)) wake_(balancer);
}

void Addresses::refresh_all() {
  for (const auto& balancer : balancers_.cache().all()) {
    if (!has_floating_address(*balancer)) continue;
    refresh(balancer->key());
    on_balancer_(balancer->key());
  }
  on_owners_();
}

void Addresses::watch_agents() {
  for (const auto& report : reports_->cache().all()) cluster_.note(informer::Change<Report>{nullptr, report});
  for (const auto& pod : agent_pods_->cache().all())
    cluster_.agents.note(informer::Change<pods::Pod>{nullptr, pod});
  reports_->on_change([this](const auto& change) { refresh_on(cluster_.note(change)); });
  agent_pods_->on_change([this](const auto& change) { refresh_on(cluster_.agents.note(change)); });
}

void Addresses::balancer_changed(const informer::Change<api::LoadBalancer>& change) {
  const auto& [before, after] = change;
  if (!(before && has_floating_address(*before)) && !(after && has_floating_address(*after))) return;
  const std::string key = change.latest().key();
  export_holders(environment_.metrics, change);
  announce_moves(environment_, change);
  if (!after || after->deleting) memory_.erase(key);
  if (cluster_.note(change)) refresh_all();
  refresh(key);
}

void Addresses::node_changed(const informer::Change<api::Node>& change) {
  const auto& [before, after] = change;
  const bool same_addresses =
      before && after && before->address == after->address && before->other_address == after->other_address;
  if (!same_addresses && cluster_.note(change)) {
    // Only an address that a load balancer names or gives out can concern it.
    for (const auto& balancer : balancers_.cache().all()) {
      const std::vector<net::Range> ranges = service_ranges(*balancer, cluster_.options);
      const auto concerns = [&](const Ip& address) {
        const auto has_it = [&](const net::Range& range) { return range.contains(address); };
        return std::ranges::any_of(ranges, has_it) ||
               std::ranges::any_of(cluster_.allocator.owners(address),
                                   [&](const Owner& owner) { return owner.key.view() == balancer->key(); });
      };
      const auto has_one = [&](const auto& node) {
        return node && std::ranges::any_of(own_addresses(*node), concerns);
      };
      if (!has_one(before) && !has_one(after)) continue;
      refresh(balancer->key());
      on_owners_();
    }
  }
  if (!same_addresses || before->ready != after->ready) {
    refresh_on(change.latest().name);
  }
}

/// The orders in force are the ones that this process read at its start or wrote since. So an edit or a
/// deletion by anyone else is undone.
void Addresses::orders_changed(const informer::Change<StoredOrders>& change) {
  const std::string key = key_of(change.latest());
  if (const auto found = memory_.find(key); found != memory_.end() && !change.after)
    found->second.cache_due = {};
  controller_->enqueue(key);
}

void Addresses::set_orders(const std::string& key, std::shared_ptr<const Orders> orders) {
  if (cluster_.set_orders(key, std::move(orders))) return refresh_all();
  if (balancers_.cache().find(key)) wake_(key);
  on_balancer_(key);
}

void Addresses::refresh_on(const std::string& node) {
  for (const auto& [key, orders] : cluster_.orders) {
    if (orders->member(node) == nullptr) continue;
    refresh(key);
    on_balancer_(key);
  }
}

std::string Addresses::key_of(const StoredOrders& stored) const {
  if (stored.orders && stored.orders->balancer.contains('/') &&
      config_map_for(stored.orders->balancer) == stored.name)
    return stored.orders->balancer;
  for (const auto& balancer : balancers_.cache().all()) {
    if (orders_name(balancer->mark()) == stored.name) return balancer->key();
  }
  return stored.name;
}

std::shared_ptr<const StoredOrders> Addresses::stored_orders(const std::string& key) const {
  return orders_->cache().find(environment_.own_namespace + "/" + config_map_for(key));
}

http::Task<runtime::Outcome> Addresses::reconcile(std::string key) {
  const auto balancer = balancers_.cache().find(key);
  if (!balancer || !needs_agents(*balancer, cluster_)) co_return co_await withdraw(std::move(key));
  const auto found = memory_.find(key);
  if (found == memory_.end()) co_return runtime::Settled();
  Memory& memory = found->second;
  const auto now = environment_.clock.now();
  if (now < memory.next_write) co_return runtime::CheckAgain{memory.next_write - now};

  if (const std::size_t health = health_digest(memory.pool, cluster_); health != memory.health) {
    memory.health = health;
    memory.steady_since = now;
  }
  const http::Duration until_steady = memory.steady_since + kSteadyAfter - now;
  const bool steady = until_steady <= http::Duration::zero();
  Orders next = next_orders(*balancer, grant(*balancer, cluster_).granted, memory.pool, cluster_,
                            {environment_.clock.wall(), steady});

  const Orders* const in_force = cluster_.orders_of(key);
  const auto stored = stored_orders(key);
  if (in_force != nullptr && next.generation == in_force->generation) {
    if (stored && stored->orders == next) {
      if (std::exchange(memory.refused, std::nullopt)) wake_(key);
      if (steady) co_return runtime::Settled();
      co_return runtime::CheckAgain{until_steady};
    }
    if (now < memory.cache_due && (!stored || informer::is_older(stored->resource_version, memory.written))) {
      co_return runtime::CheckAgain{memory.cache_due - now};
    }
    ++next.generation;
  }
  co_return co_await write(balancer, std::move(next));
}

http::Task<runtime::Outcome> Addresses::write(std::shared_ptr<const api::LoadBalancer> balancer,
                                              Orders orders) {
  const std::string key = balancer->key();
  // The agents may act on a write that has no reply, so its vips are taken from now on.
  const Owner owner(Owner::Kind::Orders, key);
  std::vector<Ip> taken(std::from_range, cluster_.allocator.addresses(owner));
  std::int64_t addresses = 0;
  for (const Group& group : orders.groups) {
    if (!group.services) taken.append_range(group.addresses);
    addresses += std::ssize(group.addresses);
  }
  cluster_.allocator.set(owner, std::move(taken));

  const kube::Target target{api::kConfigMaps, environment_.own_namespace, config_map_for(key)};
  auto reply = informer::decode_reply<api::ObjectMeta>(co_await environment_.client.apply(
      target, orders_manifest(target.ns, balancer->mark(), orders), {.detail = kube::Detail::Metadata}));

  if (const auto found = memory_.find(key); found != memory_.end()) {
    Memory& memory = found->second;
    const auto now = environment_.clock.now();
    memory.next_write = now + kPausePerAddress * addresses;
    if (reply) {
      memory.refused.reset();
      memory.written = reply->resource_version;
      memory.cache_due = now + kLongestCacheLag;
    } else if (reply.error().kind == kube::Error::Kind::Status && !reply.error().transient()) {
      if (std::exchange(memory.refused, reply.error().message) != reply.error().message) wake_(key);
    }
  }
  if (!reply) co_return runtime::Retry{std::move(reply.error())};
  if (const Orders* const before = cluster_.orders_of(key))
    announce_moves(environment_, *balancer, *before, orders);
  set_orders(key, std::make_shared<const Orders>(std::move(orders)));
  co_return runtime::CheckAgain{};
}

http::Task<runtime::Outcome> Addresses::withdraw(std::string key) {
  if (const auto found = memory_.find(key); found != memory_.end()) found->second.refused.reset();
  const auto stored = stored_orders(key);
  const bool written =
      cluster_.orders.contains(key) || !cluster_.allocator.addresses({Owner::Kind::Orders, key}).empty();
  if (!stored && !written) co_return runtime::Settled();
  const kube::Target target{api::kConfigMaps, environment_.own_namespace, config_map_for(key)};
  auto reply = co_await environment_.client.remove(target, {});
  if (!reply && !reply.error().not_found()) co_return runtime::Retry{std::move(reply.error())};
  set_orders(key, nullptr);
  co_return runtime::Settled();
}

}  // namespace lbo::addresses
