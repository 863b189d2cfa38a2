#include "operator/loadbalancer/assignments.hpp"

#include <format>
#include <ranges>

#include "operator/loadbalancer/pool_report.hpp"

namespace lbo::loadbalancer {
namespace {

std::vector<std::string> keys_read_by(const api::LoadBalancer& pool,
                                      const proxy::Requirements& requirements) {
  std::vector<std::string> keys = requirements.scheduling.keys_read();
  keys.insert(keys.end(), {pool.nodes.spread_by, std::string(kExcludeLabel), pool.node_label()});
  for (const kube::Requirement& requirement : pool.nodes.selector->requirements)
    keys.push_back(requirement.key);
  return keys;
}

}  // namespace

void Assignments::node_changed(const api::Node* before, const api::Node* after, kube::Time now) {
  if (after != nullptr) {
    not_ready_.observe(before, *after, now);
  } else {
    not_ready_.forget(before->name);
  }
}

std::shared_ptr<nodes::Source> Assignments::source_for(const api::LoadBalancer& balancer, bool needs_agent) {
  const std::string key = balancer.key();
  const bool chooses = !balancer.invalid && balancer.nodes.is_pool() && allowed_.allows(balancer.ns);
  if (!chooses) forget(key);
  with_agents_.erase(key);
  if (needs_agent) with_agents_.insert(key);
  if (!chooses) return selections_[key] = std::make_shared<SelectionSource>(balancer, allowed_, needs_agent);
  selections_.erase(key);
  const auto [pool, is_new] = pools_.try_emplace(key);
  if (!is_new) return nullptr;
  pool->second.claims.frozen = api::Verdict::marking("the pool has not chosen its nodes yet");
  return std::make_shared<PoolSource>(balancer, pool->second.claims);
}

std::shared_ptr<nodes::Source> Assignments::source_that_keeps_nodes(const api::LoadBalancer& balancer) {
  forget(balancer.key());
  auto source = std::make_shared<SelectionSource>(balancer, allowed_, false);
  source->keep_nodes_for_daemon_set();
  return selections_[balancer.key()] = std::move(source);
}

void Assignments::forget(const std::string& key) {
  selections_.erase(key);
  pools_.erase(key);
  with_agents_.erase(key);
  wanting_spares_.erase(key);
}

/// Members that lost their marks while no operator ran are still members, if they are fit and there is room.
PoolState Assignments::first_state(const api::LoadBalancer& balancer, const Candidates& candidates) const {
  const nodes::Source& source = *cluster_.board.find(nodes::source_id(api::kLoadBalancers, balancer.key()));
  PoolState state = stored_state(balancer.status, nodes::held_by(cluster_.nodes, source));
  for (const auto& [name, stored] : stored_members(balancer.status)) {
    if (stored == MemberState::Leaving || state.claims(name) ||
        state.members.size() >= balancer.nodes.replicas)
      continue;
    if (candidates.find(name).health == NodeHealth::Fit) state.members.insert(name);
  }
  return state;
}

std::optional<PoolDecision> Assignments::decide(const api::LoadBalancer& balancer,
                                                const proxy::Health& health, kube::Time now,
                                                const nodes::NodeNames& published) const {
  const auto pool = pools_.find(balancer.key());
  if (pool == pools_.end()) return std::nullopt;
  const ClusterCandidates candidates(cluster_, not_ready_, balancer, health, now);
  const PoolState before = pool->second.state ? *pool->second.state : first_state(balancer, candidates);
  const PoolSpec spec{*balancer.nodes.replicas, balancer.nodes.failover_after, balancer.nodes.rebalance_after,
                      health.on_members, health.can_start};

  PoolDecision decision{.step = next_members(spec, candidates, before, now),
                        .claims = {.claim = claim_of(balancer, needs_agent(balancer.key())),
                                   .keys_read = keys_read_by(balancer, cluster_.requirements.of(balancer))}};
  PoolClaims& claims = decision.claims;
  claims.frozen = nodes::past_limit(balancer.nodes, claims.claim, decision.step.state.members.size(),
                                    cluster_.nodes.size());
  if (claims.frozen) decision.step = {.state = before, .wants_spares = true};
  claims.names = decision.step.state.members;
  claims.names.insert_range(decision.step.state.leaving);
  for (const std::string& name : published) {
    if (candidates.find(name).serving) claims.names.insert(name);
  }
  claims.watches_all = decision.step.wants_spares;
  claims.remarks = remarks_after(balancer, decision.step, candidates);
  decision.shortfall = pool_shortfall(balancer.nodes, decision.step.state, candidates);
  return decision;
}

/// For the log lines of the patches that are still to come.
std::map<std::string, std::string> Assignments::remarks_after(const api::LoadBalancer& balancer,
                                                              const PoolStep& step,
                                                              const Candidates& candidates) const {
  std::map<std::string, std::string> remarks = pools_.at(balancer.key()).claims.remarks;
  std::erase_if(remarks, [&](const auto& remark) {
    return step.state.claims(remark.first) || !candidates.find(remark.first).marked;
  });
  for (const Handover& handover : step.state.handovers) {
    if (candidates.find(handover.to).marked) continue;
    remarks[handover.to] = std::format("replaces {}, {}", handover.from, cause_of(handover, balancer.nodes));
  }
  for (const Handover& handover : step.completed) {
    remarks[handover.from] =
        std::format("moved to {}, as this node was {}", handover.to, cause_of(handover, balancer.nodes));
  }
  return remarks;
}

std::shared_ptr<nodes::Source> Assignments::commit(const api::LoadBalancer& balancer,
                                                   const PoolDecision& decision) {
  Pool& pool = pools_.at(balancer.key());
  pool.state = decision.step.state;
  pool.shortfall = decision.shortfall;
  if (decision.step.wants_spares) {
    wanting_spares_.insert(balancer.key());
  } else {
    wanting_spares_.erase(balancer.key());
  }
  if (pool.claims == decision.claims) return nullptr;
  pool.claims = decision.claims;
  return std::make_shared<PoolSource>(balancer, pool.claims);
}

Assignment Assignments::assignment_of(const api::LoadBalancer& balancer) const {
  if (const auto found = selections_.find(balancer.key()); found != selections_.end()) {
    return {found->second->desired(), found->second->shortfall()};
  }
  const Pool& pool = pools_.at(balancer.key());
  return {*balancer.nodes.replicas, pool.shortfall, pool.state ? &*pool.state : nullptr};
}

std::optional<std::size_t> Assignments::pool_size(const std::string& key) const {
  const auto found = pools_.find(key);
  return found == pools_.end() ? std::nullopt : std::optional(found->second.claims.names.size());
}

std::string Assignments::explain(const api::LoadBalancer& balancer, const proxy::Health& health,
                                 const api::Node& node, kube::Time now) const {
  const nodes::Source& source = *cluster_.board.find(nodes::source_id(api::kLoadBalancers, balancer.key()));
  const api::DedicatedNodes& spec = balancer.nodes;
  if (const auto& frozen = source.frozen())
    return std::format("frozen ({}): {}", frozen->reason, frozen->message);
  if (spec.empty()) return "the load balancer asks for no nodes";
  if (!spec.selector)
    return spec.names.contains(node.name) ? "in spec.nodes.names" : "not in spec.nodes.names";

  const ClusterCandidates candidates(cluster_, not_ready_, balancer, health, now);
  const PoolState* const pool = assignment_of(balancer).pool;
  const kube::Requirement* const unmet = spec.selector->first_unmet(candidates.labels_of(node));
  if (pool != nullptr && (unmet == nullptr || pool->claims(node.name))) {
    return explain_candidate(spec, *pool, candidates.find(node.name));
  }
  return unmet == nullptr ? "matches the selector"
                          : "does not match the selector: needs " + unmet->to_string();
}

}  // namespace lbo::loadbalancer
