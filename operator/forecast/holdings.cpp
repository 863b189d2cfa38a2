#include "operator/forecast/holdings.hpp"

#include <algorithm>

#include "informer/pager.hpp"
#include "operator/addresses/ability.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::forecast {
namespace {

/// A Service, and the addresses in its status.
struct AddressedService : informer::Object {
  std::vector<net::Ip> addresses;

  static AddressedService decode(kube::JsonValue json) {
    AddressedService service;
    json.fields([&](std::string_view section, kube::JsonValue content) {
      content.fields([&](std::string_view field, kube::JsonValue value) {
        if (section == "metadata") service.read_identity(field, value);
        if (section == "status" && field == "loadBalancer") service.read_ingress(value);
      });
    });
    return service;
  }

  void read_ingress(kube::JsonValue status) {
    status.fields([&](std::string_view /*ingress*/, kube::JsonValue entries) {
      entries.items([&](kube::JsonValue entry) {
        entry.fields([&](std::string_view field, kube::JsonValue value) {
          if (field != "ip") return;
          if (const auto ip = net::Ip::parse(value.text())) addresses.push_back(*ip);
        });
      });
    });
  }
};

/// Calls `take` with each object. `take` outlives the task.
template <class T>
http::Task<kube::Result<void>> for_each_listed(kube::Client& client, kube::Target target,
                                               std::string_view selector, const auto& take) {
  informer::Collection collection{.target = std::move(target), .query = {.label_selector = std::string(selector)}};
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
  AddressHolding shared{.balancer = orders.balancer, .holders = addresses::holders_of(group, orders.bgp, cluster)};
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

}  // namespace

bool AddressHolding::concerns(const std::string& node) const {
  return std::ranges::contains(holders, node) || std::ranges::contains(backups, node) || unable.contains(node);
}

http::Task<kube::Result<Holdings>> read_holdings(kube::Client& client, std::string own_namespace) {
  Holdings holdings;
  informer::Indexer<api::LoadBalancer> balancers;
  informer::Indexer<api::Node> nodes;
  addresses::Cluster cluster{{}, {}, balancers, nodes};
  std::vector<addresses::Orders> all_orders;

  const auto take_balancer = [&](const auto& balancer) {
    holdings.balancers[balancer->key()] =
        api::find_condition(balancer->status, "Ready")
            .value_or(api::Verdict{false, "NoStatus", "no operator has acted on it"});
  };
  const auto take_orders = [&](const auto& stored) {
    if (stored->orders) all_orders.push_back(*stored->orders);
  };
  const auto take_node = [&](const auto& node) { nodes.put(node); };
  const auto take_pod = [&](const pods::PodPtr& pod) {
    cluster.agents.note(informer::Change<pods::Pod>{nullptr, pod});
  };
  std::vector<std::string> reporters;
  const auto take_report = [&](const auto& report) {
    reporters.push_back(cluster.agents.note(informer::Change<addresses::Report>{nullptr, report}));
  };
  kube::Result<void> read =
      co_await for_each_listed<api::LoadBalancer>(client, {api::kLoadBalancers}, "", take_balancer);
  if (!read) co_return std::unexpected(read.error());
  const auto stored = co_await informer::list_all<addresses::StoredOrders>(
      client, {.target = {api::kConfigMaps, own_namespace},
               .query = {.label_selector = std::string(addresses::kOrdersLabel)}});
  if (!stored) co_return std::unexpected(stored.error());
  std::ranges::for_each(*stored, take_orders);
  if (stored->empty()) co_return holdings;

  // Other programs' agents have the same label, in other namespaces.
  own_namespace = stored->front()->ns;
  read = co_await for_each_listed<api::Node>(client, {api::kNodes}, "", take_node);
  if (read) {
    read = co_await for_each_listed<pods::Pod>(client, {api::kPods, own_namespace}, addresses::kAgentPodSelector,
                                               take_pod);
  }
  if (read) {
    read = co_await for_each_listed<addresses::Report>(client, {addresses::kReports, own_namespace},
                                                       addresses::kReportKey, take_report);
  }
  if (!read) co_return std::unexpected(read.error());

  bool has_services = false;
  for (const addresses::Orders& orders : all_orders) {
    for (const addresses::Group& group : orders.groups) {
      add_group(orders, group, cluster, holdings.addresses);
      has_services = has_services || group.services;
    }
  }
  std::ranges::sort(holdings.addresses, {}, &AddressHolding::address);
  for (const std::string& node : reporters) {
    const addresses::Report* const report = cluster.agents.report(node);
    if (report == nullptr || !cluster.is_ready(node)) continue;
    for (const addresses::Session& session : report->sessions) holdings.sessions.push_back({node, session});
  }
  if (!has_services) co_return holdings;

  const auto take_service = [&](const auto& service) {
    for (const net::Ip& address : service->addresses) {
      for (AddressHolding& one : std::ranges::equal_range(holdings.addresses, address, {}, &AddressHolding::address))
        one.services.push_back(service->key());
    }
  };
  read = co_await for_each_listed<AddressedService>(client, {proxy::kServices}, "", take_service);
  if (!read) co_return std::unexpected(read.error());
  co_return holdings;
}

}  // namespace lbo::forecast
