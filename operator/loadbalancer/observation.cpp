#include "operator/loadbalancer/observation.hpp"

#include <algorithm>

#include "operator/addresses/grant.hpp"

namespace lbo::loadbalancer {
namespace {

std::vector<Member> members_of(const informer::Indexer<api::Node>& nodes, const Observation& seen,
                               const Health& health) {
  const Assignment& assignment = seen.assignment;
  std::vector<Member> members;
  for (const std::string& name : seen.progress.claimed) {
    Member member{.node = nodes.find(name)};
    const MemberHealth own = health.of(*member.node);
    if (!own.in_use && !std::ranges::binary_search(seen.progress.marked, name)) continue;
    member.proxy_serves = own.proxy_serves;
    member.released = assignment.released.contains(name);
    member.state = assignment.is_leaving(name)               ? MemberState::Leaving
                   : own.serving || !health.checks_members() ? MemberState::Serving
                                                             : MemberState::Joining;
    members.push_back(std::move(member));
  }
  return members;
}

std::optional<Observation::ProxyCount> count_proxies(const Observation& seen, const proxy::Health& health) {
  if (health.on_members) {
    return {{seen.frozen ? seen.members.size() : seen.assignment.desired,
             static_cast<std::size_t>(std::ranges::count_if(seen.members, &Member::proxy_serves))}};
  }
  if (seen.proxy.status.empty()) return std::nullopt;
  return {{seen.proxy.wanted_pods, seen.proxy.ready_pods}};
}

}  // namespace

addresses::Pool address_pool(const api::LoadBalancer& balancer, const Assignments& assignments,
                             const Health& health) {
  if (!addresses::has_floating_address(balancer)) return {};
  const Cluster& cluster = assignments.cluster();
  const Assignment assignment = assignments.assignment_of(balancer);
  const std::string label = balancer.node_label();
  addresses::Pool pool{.pods = cluster.proxies.pods_of(balancer)};
  for (const std::string& name :
       cluster.board.progress(nodes::source_id(api::kLoadBalancers, balancer.key())).claimed) {
    const auto node = cluster.nodes.find(name);
    const MemberHealth own = health.of(*node);
    // A member whose label someone has removed keeps its addresses while the label is put back.
    if (!node->labels.contains(label) && !own.serving) continue;
    const bool is_unfit =
        general_objection(*node, {*node, {}}).health != NodeHealth::Fit || lacks_network(*node);
    pool.members.push_back({name, own.proxy_serves, is_unfit || assignment.is_leaving(name)});
  }
  return pool;
}

Observation observe(const api::LoadBalancer& balancer, const Assignments& assignments, const Health& health,
                    proxy::ProxyReport proxy, DescribeProviders providers) {
  const Cluster& cluster = assignments.cluster();
  const std::string id = nodes::source_id(api::kLoadBalancers, balancer.key());
  Observation seen{.frozen = cluster.board.find(id)->frozen(),
                   .assignment = assignments.assignment_of(balancer),
                   .progress = cluster.board.progress(id),
                   .proxy = std::move(proxy),
                   .providers = providers(address_pool(balancer, assignments, health))};
  seen.members = members_of(cluster.nodes, seen, health);
  seen.proxies = count_proxies(seen, health.proxy);
  return seen;
}

}  // namespace lbo::loadbalancer
