#include "operator/loadbalancer/pool_report.hpp"

#include <algorithm>
#include <format>

#include "operator/api/text.hpp"
#include "operator/loadbalancer/sources.hpp"

namespace lbo::loadbalancer {
namespace {

std::string health_in_words(const Candidate& node, const api::DedicatedNodes& spec) {
  return describe(node.health, spec.failover_after) + (node.detail.empty() ? "" : " (" + node.detail + ")");
}

/// The spares that look healthy in `kubectl get nodes`, but that the proxy or the agent cannot use.
std::string spares_ruled_out(const api::DedicatedNodes& spec, const PoolState& state,
                             const Candidates& candidates) {
  constexpr std::size_t kSparesShown = 3;
  std::vector<std::string> lines;
  for (const Candidate& node : candidates.all()) {
    if (node.health < NodeHealth::Tainted || node.health > NodeHealth::PortConflict ||
        state.claims(node.name))
      continue;
    lines.push_back(std::format("{} is {}", node.name, health_in_words(node, spec)));
  }
  return lines.empty() ? "" : ". Not chosen: " + api::sample_of(lines, "; ", kSparesShown);
}

}  // namespace

std::string cause_of(const Handover& handover, const api::DedicatedNodes& spec) {
  return handover.reason == NodeHealth::Fit ? "in a crowded zone"
                                            : describe(handover.reason, spec.failover_after);
}

std::optional<api::Verdict> pool_shortfall(const api::DedicatedNodes& spec, const PoolState& state,
                                           const Candidates& candidates) {
  std::vector<std::string> unfit;
  bool only_flapping = state.members.size() == spec.replicas;
  for (const std::string& name : state.members) {
    const Candidate& member = candidates.find(name);
    if (member.health != NodeHealth::Fit)
      unfit.push_back(std::format("{} is {}", name, health_in_words(member, spec)));
    only_flapping = only_flapping && !calls_for_replacement(member.health);
  }
  const std::size_t fit = state.members.size() - unfit.size();
  if (fit >= spec.replicas) return std::nullopt;
  if (!only_flapping && candidates.all().empty()) return no_matching_nodes(*spec.selector);
  return api::Verdict{
      false, "Degraded",
      std::format("the pool is degraded, with {} of {} nodes healthy{}. {}", fit, *spec.replicas,
                  unfit.empty() ? "" : ": " + api::sample_of(unfit),
                  only_flapping ? "A node is replaced if that lasts"
                                : "No other matching node is healthy; repair one, or label another to match" +
                                      spares_ruled_out(spec, state, candidates))};
}

std::string explain_candidate(const api::DedicatedNodes& spec, const PoolState& state,
                              const Candidate& node) {
  const std::string health = health_in_words(node, spec);
  if (const auto out = std::ranges::find(state.handovers, node.name, &Handover::from);
      out != state.handovers.end() && state.leaving.contains(node.name)) {
    return std::format("{}; it stays until its replacement {} {}", cause_of(*out, spec), out->to,
                       node.in_use ? "serves" : "is marked");
  }
  if (state.members.contains(node.name)) {
    std::string text = std::format("one of {} chosen, {}", *spec.replicas, health);
    if (const auto in = std::ranges::find(state.handovers, node.name, &Handover::to);
        in != state.handovers.end()) {
      text += "; it is joining in place of " + in->from;
    }
    if (const auto since = state.not_serving.find(node.name); since != state.not_serving.end()) {
      text += std::format("; {} has not served since {}", node.agent_fault.empty() ? "its proxy" : "it",
                          kube::format_time(since->second));
    }
    return text +
           (calls_for_replacement(node.health) ? "; it stays, as there is no healthy replacement" : "");
  }
  if (node.health != NodeHealth::Fit) return "matches the selector, but is " + health;
  if (const auto until = state.passed_over.find(node.name); until != state.passed_over.end()) {
    return std::format("the last resort until {}, as it could not be marked or did not serve",
                       kube::format_time(until->second));
  }
  if (const auto since = state.fit_spares.find(node.name);
      since != state.fit_spares.end() && spec.rebalance_after) {
    return "a healthy spare that is to restore the spread, from " +
           kube::format_time(since->second + *spec.rebalance_after);
  }
  return std::format("a healthy spare: the pool has its {}", api::counted(*spec.replicas, "node"));
}

}  // namespace lbo::loadbalancer
