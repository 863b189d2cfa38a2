#include "operator/loadbalancer/simulation.hpp"

#include <algorithm>

#include "operator/floating/api/orders.hpp"
#include "operator/nodes/patch.hpp"
#include "operator/proxy/render.hpp"

namespace lbo::loadbalancer {

Simulation::Simulation(const proxy::ProxyOptions& options, kube::Time time)
    : now(time),
      allowed_(options.allowed_namespaces),
      requirements_(options.additional_tolerations),
      assignments_({nodes, balancers, board, requirements_}, options.allowed_namespaces) {
  nodes.add_index(nodes::kHolderIndex, nodes::holders_of);
}

void Simulation::put_node(const std::shared_ptr<const api::Node>& node) {
  const auto before = nodes.find(node->name);
  nodes.put(node);
  assignments_.node_changed(before.get(), node.get(), now);
  if (before) {
    board.node_changed(*before, *node);
  } else {
    board.node_changed(node->name);
  }
}

void Simulation::delete_node(const std::string& name) {
  const auto before = nodes.find(name);
  if (!before) return;
  nodes.erase(name);
  assignments_.node_changed(before.get(), nullptr, now);
  board.node_deleted(name);
}

void Simulation::put_balancer(const std::shared_ptr<const api::LoadBalancer>& balancer) {
  balancers.put(balancer);
  put_source(*balancer);
}

void Simulation::put_source(const api::LoadBalancer& balancer) {
  auto source = assignments_.source_for(balancer, !floating_addresses(balancer).empty());
  if (source) board.put(std::move(source));
}

std::vector<floating::Ip> Simulation::floating_addresses(const api::LoadBalancer& balancer) const {
  std::vector<floating::Ip> vips;
  if (floating_options.agent_enabled) {
    for (const auto& one : floating::grant(balancer, {floating_options, allowed_, balancers, nodes}).granted)
      vips.push_back(one.vip);
  } else {
    for (const auto& one : floating::Orders::read(balancer.status).addresses) vips.push_back(one.vip);
  }
  return vips;
}

void Simulation::delete_balancer(const std::string& key) {
  balancers.erase(key);
  assignments_.forget(key);
  requirements_.forget(key);
  board.drop(nodes::source_id(api::kLoadBalancers, key));
}

void Simulation::settle() {
  for (const auto& balancer : balancers.all()) {
    if (floating_addresses(*balancer).empty() == assignments_.needs_agent(balancer->key()))
      put_source(*balancer);
  }
  do {
    queued.insert_range(board.settle().nodes);
  } while (step_pools());
}

/// Returns whether any pool changed its claims.
bool Simulation::step_pools() {
  std::vector<std::shared_ptr<const api::LoadBalancer>> by_age(std::from_range, balancers.all());
  std::ranges::stable_sort(
      by_age, {}, [](const auto& balancer) { return balancer->created.value_or(kube::Time::max()); });
  bool changed = false;
  for (const auto& balancer : by_age) {
    if (!balancer->nodes.is_pool()) continue;
    const auto decision = assignments_.decide(*balancer, health_of(*balancer), now);
    auto source = decision ? assignments_.commit(*balancer, *decision) : nullptr;
    if (!source) continue;
    board.put(std::move(source));
    queued.insert_range(board.settle().nodes);
    changed = true;
  }
  return changed;
}

nodes::Plan Simulation::write(const std::string& name) {
  queued.insert_range(board.settle().nodes);
  queued.erase(name);
  const auto node = nodes.find(name);
  nodes::Plan plan = node ? board.plan_for(*node) : nodes::Plan();
  if (plan.empty()) return plan;
  for (const nodes::Edit& edit : plan.edits) {
    if (!edit.before && edit.kind == nodes::Edit::Kind::Label && api::is_reserved(edit.key))
      newly_marked_[edit.key].insert(name);
  }
  put_node(std::make_shared<const api::Node>(nodes::applied(*node, plan)));
  return plan;
}

std::vector<std::pair<std::string, nodes::Plan>> Simulation::converge() {
  std::vector<std::pair<std::string, nodes::Plan>> written;
  for (settle(); !queued.empty(); settle()) {
    for (const std::string& name : nodes::NodeNames(queued)) {
      if (nodes::Plan plan = write(name); !plan.empty()) written.emplace_back(name, std::move(plan));
    }
  }
  return written;
}

proxy::Health Simulation::health_of(const api::LoadBalancer& balancer) const {
  if (balancer.invalid || !proxy::runs_proxy(balancer) || balancer.nodes.empty()) return {};
  constexpr proxy::PodHealth kServing{.scheduled = true, .ready = true};
  proxy::Health health{.on_members = true, .can_start = true};
  if (pods) {
    health.by_node = proxy::health_by_node(balancer, *pods);
  } else {
    for (const auto& [name, state] : stored_members(balancer.status)) {
      if (state != MemberState::Joining) health.by_node[name] = kServing;
    }
  }
  if (const auto marked = newly_marked_.find(balancer.node_label()); marked != newly_marked_.end()) {
    for (const std::string& name : marked->second) health.by_node[name] = kServing;
  }
  return health;
}

}  // namespace lbo::loadbalancer
