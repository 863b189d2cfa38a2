#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "informer/informer.hpp"
#include "operator/addresses/ability.hpp"
#include "operator/addresses/grant.hpp"
#include "operator/addresses/status.hpp"
#include "operator/runtime/controller.hpp"

namespace lbo::addresses {

/// Keeps a `Cluster` up to date from the caches, and writes the agents' orders. The orders have a queue of
/// their own, since a new Service or a move must not wait for a LoadBalancer's status.
class Addresses {
 public:
  using Wake = std::function<void(const std::string& balancer_key)>;

  /// `wake` is called when a load balancer's status, or what its members can hold, may have changed.
  Addresses(runtime::Environment& environment, informer::Informer<api::LoadBalancer>& balancers,
            informer::Informer<api::Node>& nodes, Options options, api::AllowedNamespaces allowed, Wake wake);

  /// Once the caches are complete and this process leads, and before `cluster` is read.
  void start();

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  /// No orders are written for a load balancer until its pool has been given.
  void set_pool(const api::LoadBalancer& balancer, Pool pool);
  /// `providers_status`, and a fault if the orders cannot be written.
  [[nodiscard]] ProvidersStatus status_of(const api::LoadBalancer& balancer, const Pool& pool) const;
  /// The least time between two statuses or reviews of the load balancer. Each takes time in proportion to
  /// its Services, so with a fixed interval a burst of new Services would cost the square of their number.
  [[nodiscard]] http::Duration review_interval(const std::string& balancer) const;

  // For the Services' controller, which is the allocator's other client.

  [[nodiscard]] Cluster& cluster() { return cluster_; }
  [[nodiscard]] informer::Informer<api::LoadBalancer>& balancers() { return balancers_; }
  /// Null until it has been given.
  [[nodiscard]] const Pool* pool_of(const std::string& balancer) const;
  /// Has the load balancer's orders and status worked out again.
  void refresh(const std::string& balancer);
  void refresh_all();
  /// `on_balancer` is called when a load balancer's pool, orders or reports have changed, and `on_owners`
  /// when a node or a load balancer has gained or lost an address.
  void listen(Wake on_balancer, std::function<void()> on_owners) {
    on_balancer_ = std::move(on_balancer);
    on_owners_ = std::move(on_owners);
  }

 private:
  /// What is remembered of a load balancer. A new leader starts without it.
  struct Memory {
    Pool pool;
    /// A digest of its members' health, and since when it has been the same.
    std::size_t health = 0;
    runtime::Clock::TimePoint steady_since;
    runtime::Clock::TimePoint next_write;
    /// The cache may lag behind the version that was last written, but not for longer than this.
    std::string written;
    runtime::Clock::TimePoint cache_due;
    /// The server's refusal of the last write.
    std::optional<std::string> refused;
  };

  void watch_agents();
  void balancer_changed(const informer::Change<api::LoadBalancer>& change);
  void node_changed(const informer::Change<api::Node>& change);
  void orders_changed(const informer::Change<StoredOrders>& change);
  void set_orders(const std::string& key, std::shared_ptr<const Orders> orders);
  void refresh_on(const std::string& node);
  [[nodiscard]] std::string key_of(const StoredOrders& stored) const;
  [[nodiscard]] std::shared_ptr<const StoredOrders> stored_orders(const std::string& key) const;
  http::Task<runtime::Outcome> reconcile(std::string key);
  http::Task<runtime::Outcome> write(std::shared_ptr<const api::LoadBalancer> balancer, Orders orders);
  http::Task<runtime::Outcome> withdraw(std::string key);

  runtime::Environment& environment_;
  informer::Informer<api::LoadBalancer>& balancers_;
  informer::Informer<api::Node>& nodes_;
  Cluster cluster_;
  Wake wake_;
  Wake on_balancer_ = [](const std::string&) {};
  std::function<void()> on_owners_ = [] {};
  /// These are null with the agent off.
  informer::Informer<Report>* reports_ = nullptr;
  informer::Informer<pods::Pod>* agent_pods_ = nullptr;
  informer::Informer<StoredOrders>* orders_ = nullptr;
  std::optional<runtime::Controller> controller_;
  std::map<std::string, Memory> memory_;
};

}  // namespace lbo::addresses
