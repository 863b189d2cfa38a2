#include "operator/loadbalancer/assignments.hpp"

#include <format>
#include <ranges>

#include "operator/addresses/grant.hpp"
#include "operator/loadbalancer/pool_report.hpp"
#include "operator/proxy/frozen.hpp"

namespace lbo::loadbalancer {
namespace {

std::vector<std::string> keys_read_by(const api::LoadBalancer& pool,
                                      const proxy::Requirements& requirements) {
  std::vector<std::string> keys = requirements.scheduling.keys_read();
  keys.insert(keys.end(), {pool.nodes.spread_by, pool.node_label()});
  for (const std::string_view key : {kExcludeLabel, api::kDrainLabel, kNodeOsLabel, kNodeArchLabel})
    keys.emplace_back(key);
  for (const kube::Requirement& requirement : pool.nodes.selector->requirements)
    keys.push_back(requirement.key);
  return keys;
}

/// For the log lines of the patches that are still to come.
std::map<std::string, std::string> remarks_after(std::map<std::string, std::string> remarks,
                                                 const api::LoadBalancer& balancer, const PoolStep& step,
                                                 const Candidates& candidates) {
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

void wake_for_departures(Decision& decision, kube::Time now) {
  for (const kube::Time since : std::views::values(decision.departures)) {
    const kube::Time end = since + kLongestDeparture;
    if (end > now) decision.step.next_step = std::min(end, decision.step.next_step.value_or(end));
  }
}

Successors successors_in(const SelectionSource& source, const informer::Indexer<api::Node>& nodes,
                         const Health& health) {
  Successors successors{.any_awaited = !source.missing().empty()};
  for (const std::string& name : source.matched()) {
    if (source.is_drained(name)) continue;
    const auto node = nodes.find(name);
    const bool serves = health.of(*node).serving;
    successors.any_serves = successors.any_serves || serves;
    successors.any_awaited = successors.any_awaited || (!serves && is_alive(*node));
  }
  return successors;
}

}  // namespace

void Assignments::node_changed(const api::Node* before, const api::Node* after, kube::Time now) {
  if (after != nullptr) {
    not_ready_.observe(before, *after, now);
  } else {
    not_ready_.forget(before->name);
  }
}

SourceNeeds Assignments::needs_of(const api::LoadBalancer& balancer) const {
  const bool agent = addresses::needs_agents(balancer, cluster_.addresses);
  return {.agent = agent,
          .hands_over = !balancer.nodes.empty() && (agent || proxy::runs_proxy(balancer)),
          .outgoing_daemon_set = cluster_.proxies.has_outgoing_daemon_set(balancer)};
}

std::shared_ptr<nodes::Source> Assignments::source_for(const api::LoadBalancer& balancer) {
  const api::AllowedNamespaces& allowed = cluster_.proxies.allowed();
  const auto [found, is_new] = entries_.try_emplace(balancer.key());
  Entry& entry = found->second;
  const bool is_pool = balancer.nodes.is_pool() && !proxy::is_frozen(balancer, allowed);
  const bool stays_a_pool = is_pool && !is_new && !entry.selection;
  if (!stays_a_pool) {
    entry = {.departures = std::move(entry.departures)};
    wanting_spares_.erase(balancer.key());
  }
  entry.needs = needs_of(balancer);
  if (stays_a_pool) return nullptr;
  if (!is_pool) return entry.selection = std::make_shared<SelectionSource>(balancer, allowed, entry.needs);
  entry.claims.frozen = api::Verdict::marking("the pool has not chosen its nodes yet");
  return std::make_shared<PoolSource>(balancer, entry.claims);
}

bool Assignments::is_outdated(const api::LoadBalancer& balancer) const {
  const auto found = entries_.find(balancer.key());
  return found != entries_.end() && found->second.needs != needs_of(balancer);
}

void Assignments::forget(const std::string& key) {
  entries_.erase(key);
  wanting_spares_.erase(key);
}

bool Assignments::needs_agent(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.needs.agent;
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

std::optional<Decision> Assignments::decide(const api::LoadBalancer& balancer, const Health& health,
                                            kube::Time now, const nodes::NodeNames& published) const {
  const auto found = entries_.find(balancer.key());
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  Decision decision = entry.selection ? decide_selection(balancer, entry, health, now, published)
                                      : decide_pool(balancer, entry, health, now, published);
  wake_for_departures(decision, now);
  // The edit that calls a departure off may be one that the cache has missed.
  for (const auto& [name, since] : entry.departures.value_or(stored_departures(balancer.status))) {
    if (now >= since + kLongestDeparture && !decision.departures.contains(name) && cluster_.nodes.find(name))
      decision.step.to_confirm.insert(name);
  }
  return decision;
}

Decision Assignments::decide_selection(const api::LoadBalancer& balancer, const Entry& entry,
                                       const Health& health, kube::Time now,
                                       const nodes::NodeNames& published) const {
  const SelectionSource& source = *entry.selection;
  if (source.frozen() || source.outgoing().empty()) return {};
  std::vector<OutgoingNode> outgoing;
  for (const std::string& name : source.outgoing())
    outgoing.push_back({name, health.of(*cluster_.nodes.find(name)).in_use, source.is_drained(name)});
  // One that has been released stays so. Its wait would otherwise start again.
  std::vector<OutgoingNode> waiting = outgoing;
  std::erase_if(waiting, [&](const OutgoingNode& node) { return entry.released.contains(node.name); });
  Decision decision{.departures =
                        next_departures(waiting, successors_in(source, cluster_.nodes, health),
                                        entry.departures.value_or(stored_departures(balancer.status)), now)};
  for (const OutgoingNode& node : outgoing) {
    if (decision.departures.contains(node.name)) continue;
    (node.in_use && published.contains(node.name) ? decision.released : decision.unmarked).insert(node.name);
  }
  return decision;
}

Decision Assignments::decide_pool(const api::LoadBalancer& balancer, const Entry& entry, const Health& health,
                                  kube::Time now, const nodes::NodeNames& published) const {
  const ClusterCandidates candidates(cluster_, not_ready_, balancer, health, now);
  const PoolState before = entry.state ? *entry.state : first_state(balancer, candidates);
  const PoolSpec spec{*balancer.nodes.replicas, balancer.nodes.failover_after, balancer.nodes.rebalance_after,
                      health.checks_members(), health.can_serve()};

  Decision decision{
      .step = next_members(spec, candidates, before, now),
      .claims = {.claim = claim_of(balancer, entry.needs.agent),
                 .keys_read = keys_read_by(balancer, cluster_.proxies.requirements().of(balancer))}};
  const PoolState& after = decision.step.state;
  PoolClaims& claims = decision.claims;
  claims.frozen =
      nodes::past_limit(balancer.nodes, claims.claim, after.members.size(), cluster_.nodes.size());
  if (claims.frozen) decision.step = {.state = before, .wants_spares = true};

  // A member that leaves with no replacement must not take the last of the service with it.
  const Departures departing = entry.departures.value_or(stored_departures(balancer.status));
  nodes::NodeNames dropped = before.members;
  dropped.insert_range(before.leaving);
  dropped.insert_range(std::views::keys(departing));
  std::vector<OutgoingNode> outgoing;
  for (const std::string& name : dropped) {
    const Candidate& node = candidates.find(name);
    if (spec.replicas > 0 && !after.claims(name) && node.health >= NodeHealth::NoLongerMatches)
      outgoing.push_back({name, node.in_use, node.health == NodeHealth::Drained});
  }
  const auto serves = [&](const std::string& name) { return candidates.find(name).serving; };
  decision.departures =
      next_departures(outgoing, {.any_serves = std::ranges::any_of(after.members, serves)}, departing, now);

  claims.names = after.members;
  claims.names.insert_range(after.leaving);
  claims.names.insert_range(std::views::keys(decision.departures));
  for (const std::string& name : published) {
    if (candidates.find(name).in_use && claims.names.insert(name).second) decision.released.insert(name);
  }
  claims.watches_all = decision.step.wants_spares;
  claims.remarks = remarks_after(entry.claims.remarks, balancer, decision.step, candidates);
  decision.shortfall = pool_shortfall(balancer.nodes, after, candidates);
  return decision;
}

std::shared_ptr<nodes::Source> Assignments::commit(const api::LoadBalancer& balancer,
                                                   const Decision& decision) {
  Entry& entry = entries_.at(balancer.key());
  entry.departures = decision.departures;
  entry.released = decision.released;
  if (entry.selection) {
    if (decision.unmarked.empty()) return nullptr;
    nodes::NodeNames unmarked = entry.selection->unmarked();
    unmarked.insert_range(decision.unmarked);
    return entry.selection = std::make_shared<SelectionSource>(balancer, cluster_.proxies.allowed(),
                                                               entry.needs, std::move(unmarked));
  }
  entry.state = decision.step.state;
  entry.shortfall = decision.shortfall;
  if (decision.step.wants_spares) {
    wanting_spares_.insert(balancer.key());
  } else {
    wanting_spares_.erase(balancer.key());
  }
  if (entry.claims == decision.claims) return nullptr;
  entry.claims = decision.claims;
  return std::make_shared<PoolSource>(balancer, entry.claims);
}

bool Assignments::has_chosen(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && (found->second.selection || found->second.state);
}

Assignment Assignments::assignment_of(const api::LoadBalancer& balancer) const {
  const Entry& entry = entries_.at(balancer.key());
  return {.desired = entry.selection ? entry.selection->desired() : *balancer.nodes.replicas,
          .shortfall = entry.selection ? entry.selection->shortfall() : entry.shortfall,
          .pool = entry.state ? &*entry.state : nullptr,
          .departures = entry.departures.value_or(Departures()),
          .released = entry.released};
}

std::vector<std::string> Assignments::wanting_as_spare(const api::Node& node) const {
  std::vector<std::string> keys;
  for (const std::string& key : wanting_spares_) {
    const auto balancer = cluster_.balancers.find(key);
    if (!balancer || !balancer->nodes.selector) continue;
    const nodes::Source* const source = cluster_.board.find(nodes::source_id(api::kLoadBalancers, key));
    if (balancer->nodes.selector->matches(
            nodes::LabelView(node, cluster_.board.claims_on(node.name, source))))
      keys.push_back(key);
  }
  return keys;
}

std::optional<std::size_t> Assignments::moving_size(const std::string& key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  if (!entry.selection) return entry.claims.names.size();
  if (!entry.needs.agent && entry.selection->outgoing().empty()) return std::nullopt;
  return entry.selection->matched().size();
}

std::string Assignments::explain(const api::LoadBalancer& balancer, const Health& health,
                                 const api::Node& node, kube::Time now) const {
  const nodes::Source& source = *cluster_.board.find(nodes::source_id(api::kLoadBalancers, balancer.key()));
  const api::DedicatedNodes& spec = balancer.nodes;
  if (const auto& frozen = source.frozen())
    return std::format("frozen ({}): {}", frozen->reason, frozen->message);
  if (spec.empty()) return "the load balancer asks for no nodes";
  const Assignment assignment = assignment_of(balancer);
  const bool drained = asks_for_drain(node.labels.find(api::kDrainLabel));
  if (const auto departure = assignment.departures.find(node.name);
      departure != assignment.departures.end()) {
    if (drained) return "drained; it stays, as no other node serves";
    return std::format("no longer asked for; it stays until its successors serve, or until {}",
                       kube::format_time(departure->second + kLongestDeparture));
  }
  if (drained && assignment.pool == nullptr) return "drained";
  if (!spec.selector)
    return spec.names.contains(node.name) ? "in spec.nodes.names" : "not in spec.nodes.names";

  const ClusterCandidates candidates(cluster_, not_ready_, balancer, health, now);
  const PoolState* const pool = assignment.pool;
  const kube::Requirement* const unmet = spec.selector->first_unmet(candidates.labels_of(node));
  if (pool != nullptr && (unmet == nullptr || pool->claims(node.name))) {
    return explain_candidate(spec, *pool, candidates.find(node.name));
  }
  return unmet == nullptr ? "matches the selector"
                          : "does not match the selector: needs " + unmet->to_string();
}

}  // namespace lbo::loadbalancer
