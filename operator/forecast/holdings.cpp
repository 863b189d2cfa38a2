#include "operator/forecast/holdings.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "informer/pager.hpp"
#include "operator/addresses/ability.hpp"
#include "operator/addresses/floating_status.hpp"
#include "operator/api/text.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/service/service.hpp"

namespace lbo::forecast {
namespace {

/// Calls `take` with each object. `take` outlives the task.
template <class T>
http::Task<kube::Result<void>> for_each_listed(kube::Client& client, kube::Target target,
                                               std::string_view selector, const auto& take) {
  informer::Collection collection{.target = std::move(target),
                                  .query = {.label_selector = std::string(selector)}};
  const auto listed = co_await informer::list_all<T>(client, std::move(collection));
  if (!listed) co_return std::unexpected(listed.error());
  for (const auto& object : *listed) take(object);
  co_return kube::Result<void>();
}

/// Why a peer that does not hold the group could not take it over; empty if it could.
std::string hindrance_of(const addresses::Peer& peer, const addresses::Group& group, bool bgp,
                         const addresses::Cluster& cluster, const std::vector<std::string>& holders) {
  if (peer.state == addresses::PeerState::Released) return "it has left, and passes on its last connections";
  if (!cluster.is_ready(peer.node)) return "it is not Ready";
  const addresses::Ability ability = addresses::can_hold(group, bgp, peer.node, cluster.agents);
  if (ability.answer != addresses::Ability::Answer::Yes) return ability.why;
  const addresses::GroupReport* const report = cluster.agents.report(peer.node, group.id);
  if (report == nullptr) return "its agent has not reported on the address";
  for (const std::string& holder : holders) {
    if (std::ranges::contains(cluster.agents.report(holder, group.id)->unreachable, peer.node))
      return "its host does not answer " + holder;
  }
  return report->serves && peer.state != addresses::PeerState::Joining ? "" : "its proxy does not serve";
}

void add_group(const addresses::Orders& orders, const addresses::Group& group,
               const addresses::Cluster& cluster, std::vector<AddressHolding>& found) {
  AddressHolding shared{.balancer = orders.balancer,
                        .holders = addresses::holders_of(group, orders.bgp, cluster)};
  if (shared.holders == group.holders) {
    shared.since = group.since;
    shared.reason = group.reason;
  } else if (!shared.holders.empty()) {
    shared.reason = addresses::name_of(cluster.agents.report(shared.holders.front(), group.id)->reason);
  }
  for (const addresses::Peer& peer : group.peers) {
    if (std::ranges::contains(shared.holders, peer.node)) continue;
    if (std::string why = hindrance_of(peer, group, orders.bgp, cluster, shared.holders); why.empty()) {
      shared.backups.push_back(peer.node);
    } else {
      shared.unable.emplace(peer.node, std::move(why));
    }
  }
  for (const net::Ip& address : group.addresses) {
    AddressHolding& one = found.emplace_back(shared);
    one.address = address;
    // A holder withholds an address that another host answers for.
    std::erase_if(one.holders, [&](const std::string& holder) {
      const auto& faults = cluster.agents.report(holder, group.id)->faults;
      const auto fault = std::ranges::find(faults, address, &addresses::AddressFault::address);
      if (fault != faults.end()) one.unable.emplace(holder, fault->detail);
      return fault != faults.end();
    });
  }
}

/// Adds the addresses in the orders, and the BGP sessions. The arguments outlive the task.
http::Task<kube::Result<void>> add_reports(kube::Client& client, const OrdersInForce& orders,
                                           Holdings& holdings) {
  const informer::Indexer<api::LoadBalancer> no_balancers;
  informer::Indexer<api::Node> nodes;
  addresses::Cluster cluster{{}, {}, no_balancers, nodes};
  std::vector<std::string> reporters;
  const auto take_node = [&](const auto& node) { nodes.put(node); };
  const auto take_pod = [&](const pods::PodPtr& pod) {
    cluster.agents.note(informer::Change<pods::Pod>{nullptr, pod});
  };
  const auto take_report = [&](const auto& report) {
    reporters.push_back(cluster.agents.note(informer::Change<addresses::Report>{nullptr, report}));
  };
  kube::Result<void> read = co_await for_each_listed<api::Node>(client, {api::kNodes}, "", take_node);
  if (!read) co_return read;
  read = co_await for_each_listed<pods::Pod>(client, {api::kPods, orders.ns}, addresses::kAgentPodSelector,
                                             take_pod);
  if (!read) co_return read;
  read = co_await for_each_listed<addresses::Report>(client, {addresses::kReports, orders.ns},
                                                     addresses::kReportKey, take_report);
  if (!read) co_return read;

  for (const addresses::Orders& one : orders.all) {
    for (const addresses::Group& group : one.groups) add_group(one, group, cluster, holdings.addresses);
  }
  for (const std::string& node : reporters) {
    const addresses::Report* const report = cluster.agents.report(node);
    if (report == nullptr || !cluster.is_ready(node)) continue;
    for (const addresses::Session& session : report->sessions) holdings.sessions.push_back({node, session});
  }
  co_return read;
}

using AddressRows = std::map<net::Ip, AddressHolding>;
/// Each with its load balancer's key.
using ServiceRanges = std::vector<std::pair<net::Range, std::string>>;

/// An address is in no orders while its Service has no local endpoint, or if something else announces it.
void add_service(const service::Service& service, const ServiceRanges& ranges, AddressRows& rows) {
  for (const net::Ip& address : service.addresses) {
    const auto range =
        std::ranges::find_if(ranges, [&](const auto& one) { return one.first.contains(address); });
    if (range != ranges.end()) rows.try_emplace(address, AddressHolding{address, range->second});
    if (const auto row = rows.find(address); row != rows.end()) row->second.services.push_back(service.key());
  }
}

}  // namespace

bool AddressHolding::concerns(const std::string& node) const {
  return std::ranges::contains(holders, node) || std::ranges::contains(backups, node) ||
         unable.contains(node);
}

http::Task<kube::Result<OrdersInForce>> read_orders(kube::Client& client, std::string likely_namespace) {
  std::map<std::string, std::vector<addresses::Orders>> by_namespace;
  const auto take = [&](const auto& stored) {
    if (stored->orders) by_namespace[stored->ns].push_back(*stored->orders);
  };
  auto read = co_await for_each_listed<addresses::StoredOrders>(client, {api::kConfigMaps, likely_namespace},
                                                                addresses::kOrdersLabel, take);
  // People pass their own namespace, as they do to kubectl. Those who may not look further have the right
  // one.
  if (read && by_namespace.empty() && !likely_namespace.empty()) {
    read = co_await for_each_listed<addresses::StoredOrders>(client, {api::kConfigMaps},
                                                             addresses::kOrdersLabel, take);
    if (!read && !read.error().transient()) co_return OrdersInForce();
  }
  if (!read) co_return std::unexpected(read.error());
  if (by_namespace.empty()) co_return OrdersInForce();
  if (by_namespace.size() == 1)
    co_return OrdersInForce{by_namespace.begin()->first, std::move(by_namespace.begin()->second)};
  co_return std::unexpected(kube::Error{
      .kind = kube::Error::Kind::Status,
      .message = std::format(
          "the namespaces {} all have agents' orders; pass the operator's with --namespace",
          api::sample_of(std::vector<std::string>(std::from_range, std::views::keys(by_namespace))))});
}

http::Task<kube::Result<Holdings>> read_holdings(kube::Client& client, std::string likely_namespace) {
  const auto balancers =
      co_await informer::list_all<api::LoadBalancer>(client, {.target = {api::kLoadBalancers}});
  if (!balancers) co_return std::unexpected(balancers.error());
  const auto orders = co_await read_orders(client, std::move(likely_namespace));
  if (!orders) co_return std::unexpected(orders.error());
  Holdings holdings;
  if (!orders->all.empty()) {
    const auto read = co_await add_reports(client, *orders, holdings);
    if (!read) co_return std::unexpected(read.error());
  }
  AddressRows rows;
  for (AddressHolding& one : holdings.addresses) rows.emplace(one.address, std::move(one));
  ServiceRanges ranges;
  for (const auto& balancer : *balancers) {
    holdings.balancers[balancer->key()] =
        api::find_condition(balancer->status, "Ready")
            .value_or(api::Verdict{false, "NoStatus", "no operator has acted on it"});
    for (const addresses::VipStatus& one : addresses::FloatingStatus::read(balancer->status).addresses)
      rows.try_emplace(one.vip, AddressHolding{one.vip, balancer->key()});
    const auto& floating = balancer->providers.floating;
    if (!floating || !floating->services) continue;
    for (const net::Range& range : floating->services->addresses) ranges.emplace_back(range, balancer->key());
  }
  if (!ranges.empty()) {
    const auto take = [&](const auto& service) { add_service(*service, ranges, rows); };
    const auto read = co_await for_each_listed<service::Service>(client, {proxy::kServices}, "", take);
    if (!read) co_return std::unexpected(read.error());
  }
  holdings.addresses.assign_range(rows | std::views::values | std::views::as_rvalue);
  co_return holdings;
}

}  // namespace lbo::forecast
