#include "operator/forecast/simulation.hpp"

#include <algorithm>

#include "operator/nodes/patch.hpp"

namespace lbo::forecast {

Simulation::Simulation(const Settings& settings, kube::Time time)
    : proxies({balancers, nodes, pods,
               [this](const kube::Target& target) {
                 const auto found = objects.find(desired::describe(target));
                 return found == objects.end() ? nullptr : found->second;
               }},
              settings.proxy),
      address_cluster{settings.addresses, settings.proxy.allowed_namespaces, balancers, nodes},
      now(time),
      assignments_({nodes, balancers, board, proxies, address_cluster}) {
  nodes.add_index(nodes::kHolderIndex, nodes::holders_of);
  proxies.add_indexes(balancers, nodes, pods);
}

void Simulation::put_node(const std::shared_ptr<const api::Node>& node) {
  const auto before = nodes.find(node->name);
  for (const auto& change : nodes.put(node)) address_cluster.note(change);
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
  for (const auto& change : nodes.erase(name)) address_cluster.note(change);
  assignments_.node_changed(before.get(), nullptr, now);
  board.node_deleted(name);
}

void Simulation::put_balancer(const std::shared_ptr<const api::LoadBalancer>& balancer) {
  // A proxy that is new starts on the members that are there already.
  if (const auto before = balancers.find(balancer->key()); before && !before->proxy && balancer->proxy) {
    taken_to_serve_[balancer->node_label()].insert_range(
        nodes.keys_by(nodes::kHolderIndex, balancer->mark()));
  }
  for (const auto& change : balancers.put(balancer)) address_cluster.note(change);
  put_source(*balancer);
}

void Simulation::put_source(const api::LoadBalancer& balancer) {
  if (auto source = assignments_.source_for(balancer)) board.put(std::move(source));
}

void Simulation::delete_balancer(const std::string& key) {
  for (const auto& change : balancers.erase(key)) address_cluster.note(change);
  assignments_.forget(key);
  proxies.forget(key);
  board.drop(nodes::source_id(api::kLoadBalancers, key));
}

void Simulation::replace_retyped_pods() {
  for (const auto& balancer : balancers.all()) {
    if (balancer->is_static && balancer->proxy) continue;
    const std::string type = balancer->proxy ? balancer->proxy->type : "";
    for (const pods::PodPtr& pod : proxies.pods_of(*balancer)) {
      if (pod->labels.find(api::kProxyLabel) == type || !proxies.rendering(*balancer)) continue;
      if (pod->state.ready) taken_to_serve_[balancer->node_label()].insert(pod->node);
      pods.erase(pod->key());
    }
  }
}

void Simulation::settle() {
  for (const auto& balancer : balancers.all()) {
    if (assignments_.is_outdated(*balancer)) put_source(*balancer);
  }
  do {
    queued.insert_range(board.settle().nodes);
  } while (step_balancers());
}

/// Returns whether any changed its claims.
bool Simulation::step_balancers() {
  std::vector<std::shared_ptr<const api::LoadBalancer>> by_age(std::from_range, balancers.all());
  std::ranges::stable_sort(
      by_age, {}, [](const auto& balancer) { return balancer->created.value_or(kube::Time::max()); });
  bool changed = false;
  for (const auto& balancer : by_age) {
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
      taken_to_serve_[edit.key].insert(name);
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

loadbalancer::Health Simulation::health_of(const api::LoadBalancer& balancer) const {
  loadbalancer::Health health{.proxy = proxies.health(balancer)};
  const bool needs_agent = assignments_.needs_agent(balancer.key());
  if (!health.proxy.on_members && !needs_agent) return health;

  nodes::NodeNames serving;
  if (const auto found = taken_to_serve_.find(balancer.node_label()); found != taken_to_serve_.end())
    serving = found->second;
  nodes::NodeNames by_status = serving;
  for (const auto& [name, state] : loadbalancer::stored_members(balancer.status)) {
    if (state != loadbalancer::MemberState::Joining) by_status.insert(name);
  }
  for (const std::string& name : knows_pods ? serving : by_status)
    health.proxy.by_node[name] = {.scheduled = true, .ready = true};
  if (!needs_agent) return health;
  health.agent_on = [able = std::move(by_status)](const std::string& node) -> loadbalancer::AgentHealth {
    if (able.contains(node)) return {.present = true};
    return {{addresses::Ability::Answer::Unknown, "it is still joining"}};
  };
  return health;
}

loadbalancer::Observation Simulation::observe(const api::LoadBalancer& balancer,
                                              const loadbalancer::Health& health) const {
  return loadbalancer::observe(balancer, assignments_, health,
                               proxy::make_report(balancer, proxies.state(balancer)),
                               [&](const addresses::Pool& pool) {
                                 return addresses::providers_status(balancer, pool, address_cluster, now);
                               });
}

}  // namespace lbo::forecast
