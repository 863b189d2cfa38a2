#include "operator/service/announcement.hpp"

#include <format>
#include <ranges>

#include "operator/addresses/grant.hpp"
#include "operator/addresses/placement.hpp"
#include "operator/addresses/verdict.hpp"

namespace lbo::service {
namespace {

using SharedVerdict = std::shared_ptr<const api::Verdict>;

SharedVerdict shared(api::Verdict verdict) {
  return std::make_shared<const api::Verdict>(std::move(verdict));
}

/// The verdict on all addresses, if the agents have no part in it.
SharedVerdict without_agents(const api::LoadBalancer& balancer, const addresses::Cluster& cluster) {
  if (addresses::announce_of(balancer, cluster) == api::Announce::None) {
    return shared(
        {true, "AnnounceNone", "its load balancer leaves the address for something else to announce"});
  }
  if (cluster.options.agent_enabled) return nullptr;
  return shared(
      {false, "AgentDisabled", "nothing announces its address; set the chart's agent.enabled=true"});
}

}  // namespace

Announcements announcements_of(const api::LoadBalancer& balancer, const addresses::Pool& pool,
                               const addresses::Cluster& cluster, kube::Time now) {
  const std::string key = balancer.key();
  const auto& served = cluster.services_of(key).announced;
  Announcements verdicts;
  if (const SharedVerdict all = without_agents(balancer, cluster)) {
    for (const net::Ip& address : std::views::keys(served))
      verdicts.emplace_hint(verdicts.end(), address, all);
    return verdicts;
  }
  const addresses::Orders* const orders = cluster.orders_of(key);
  const bool bgp = orders != nullptr && orders->bgp;
  std::vector<addresses::Group> groups = orders != nullptr ? orders->groups : std::vector<addresses::Group>();
  for (addresses::Group& group : groups) addresses::observe_holders(group, bgp, cluster, now);
  const addresses::Roster roster(pool, groups, bgp, cluster);

  const SharedVerdict held = shared({true, "Announced", std::format("LoadBalancer {} answers for it", key)});
  for (const addresses::Group& group : groups) {
    if (!group.services) continue;
    const auto fault = addresses::group_fault(group, "its address", roster);
    const SharedVerdict verdict = fault ? shared(fault->verdict) : held;
    for (const net::Ip& address : group.addresses) verdicts[address] = verdict;
    for (auto& [address, own] : addresses::address_faults(group, cluster.agents))
      verdicts[address] = shared(std::move(own.verdict));
  }
  const SharedVerdict no_endpoint = shared(
      {false, "NoLocalEndpoint",
       std::format(
           "it has externalTrafficPolicy: Local, and no member of LoadBalancer {} has a ready pod of it; "
           "run one on a node with the label {}, or use externalTrafficPolicy: Cluster",
           key, balancer.node_label())});
  for (const auto& [address, endpoints] : served) {
    if (endpoints && endpoints->among(roster.names()).empty()) verdicts[address] = no_endpoint;
  }
  return verdicts;
}

}  // namespace lbo::service
