#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "informer/indexer.hpp"
#include "operator/addresses/agents.hpp"
#include "operator/addresses/allocator.hpp"
#include "operator/addresses/options.hpp"
#include "operator/api/load_balancer.hpp"
#include "operator/api/node.hpp"

namespace lbo::addresses {

/// A node of a load balancer, as its pool sees it.
struct PoolMember {
  std::string node;
  /// Its proxy is ready, or there is no proxy of ours. Its agent has no part in this.
  bool proxy_serves = false;
  /// It is to give its addresses to any member that serves: it waits for its replacement, or is cordoned.
  bool leaving = false;

  friend bool operator==(const PoolMember&, const PoolMember&) = default;
};

struct Pool {
  std::vector<PoolMember> members;
  /// The proxy's pods, the terminating ones included.
  std::vector<pods::PodPtr> pods;

  friend bool operator==(const Pool&, const Pool&) = default;
};

/// Sorted node names.
using NodeList = std::vector<std::string>;

/// The nodes that have endpoints of a Service with `externalTrafficPolicy: Local`.
struct LocalEndpoints {
  NodeList ready;
  /// kube-proxy uses these on a node that has no ready one.
  NodeList terminating;

  /// The members that may hold its address: those with a ready endpoint, or else with a terminating one.
  [[nodiscard]] NodeList among(const NodeList& members) const;
  friend bool operator==(const LocalEndpoints&, const LocalEndpoints&) = default;
};

/// What the Services ask of one load balancer.
struct ServiceAddresses {
  /// The addresses to announce. One with no endpoints may be held by any member.
  std::map<Ip, std::shared_ptr<const LocalEndpoints>> announced;
  /// Services that have an address, and that wait for one.
  std::int64_t assigned = 0;
  std::int64_t pending = 0;
  /// The addresses of the former. A shared one counts once for each Service.
  std::int64_t addresses = 0;
};

/// Whether the allocator knows the Services' addresses.
enum class ServicesState { Loading, Known, Unreadable };

/// All that decisions about addresses read. The operator keeps one up to date, and `plan` fills one once.
struct Cluster {
  Options options;
  api::AllowedNamespaces allowed;
  const informer::Indexer<api::LoadBalancer>& balancers;
  const informer::Indexer<api::Node>& nodes;

  Allocator allocator;
  Agents agents;
  /// The orders in force, by load balancer. Change them with `set_orders`.
  std::map<std::string, std::shared_ptr<const Orders>> orders;
  /// By load balancer.
  std::map<std::string, ServiceAddresses> services;
  ServicesState services_state = ServicesState::Known;

  /// Tells the allocator of every node and load balancer. Call it again after changing `balancers` directly.
  void index();
  /// Each returns whether the allocator changed.
  bool note(const informer::Change<api::LoadBalancer>& change);
  bool note(const informer::Change<api::Node>& change);
  /// Returns the agent's node.
  std::string note(const informer::Change<Report>& change);
  /// Null for none.
  bool set_orders(const std::string& balancer, std::shared_ptr<const Orders> in_force);

  /// Whether the load balancer's spec is not to be acted on.
  [[nodiscard]] bool is_frozen(const api::LoadBalancer& balancer) const;
  [[nodiscard]] bool is_ready(const std::string& node) const;
  [[nodiscard]] const Orders* orders_of(const std::string& balancer) const;
  [[nodiscard]] const ServiceAddresses& services_of(const std::string& balancer) const;
};

/// The node's own addresses, the preferred one first.
[[nodiscard]] std::vector<Ip> own_addresses(const api::Node& node);

}  // namespace lbo::addresses
