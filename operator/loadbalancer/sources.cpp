#include "operator/loadbalancer/sources.hpp"

#include <format>

#include "operator/api/text.hpp"
#include "operator/loadbalancer/node_health.hpp"

namespace lbo::loadbalancer {
namespace {

/// Spelt out, as nodes that the Go controller marked have no ledger to say what is kept.
nodes::ClaimPtr frozen_claim_of(const api::LoadBalancer& balancer) {
  nodes::Claim kept{.labels = {{balancer.node_label(), "true"}, {api::kAgentLabel, "true"}}, .frozen = true};
  for (const std::string_view effect : {api::kNoSchedule, api::kPreferNoSchedule, api::kNoExecute}) {
    kept.taints.emplace_back(api::kDedicatedTaint, balancer.mark(), effect);
  }
  return std::make_shared<const nodes::Claim>(std::move(kept));
}

}  // namespace

nodes::Claim claim_of(const api::LoadBalancer& balancer, bool needs_agent) {
  nodes::Claim claim{.labels = {{balancer.node_label(), "true"}}, .annotations = balancer.nodes.annotations};
  if (needs_agent) claim.labels.set(api::kAgentLabel, "true");
  if (!balancer.nodes.taint_effect.empty()) {
    claim.taints.emplace_back(api::kDedicatedTaint, balancer.mark(), balancer.nodes.taint_effect);
  }
  return claim;
}

SelectionSource::SelectionSource(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed,
                                 SourceNeeds needs, nodes::NodeNames unmarked)
    : SelectingSource(Stage::LoadBalancer, api::kLoadBalancers, balancer, balancer.nodes,
                      claim_of(balancer, needs.agent)),
      hands_over_(needs.hands_over),
      unmarked_(std::move(unmarked)) {
  mark_ = balancer.mark();
  frozen_claim_ = frozen_claim_of(balancer);
  keys_read_.emplace_back(api::kDrainLabel);
  if (needs.outgoing_daemon_set) {
    const auto why =
        api::Verdict::marking("the nodes keep their marks until a Deployment replaces the DaemonSet");
    freeze(why.reason, why.message);
  }
  if (allowed.allows(balancer.ns)) return;
  freeze("NamespaceNotAllowed",
         std::format(
             "the namespace {} is not in the operator's --allowed-namespaces, so nothing is changed for it. "
             "Move the LoadBalancer, or ask for the namespace to be allowed",
             balancer.ns));
}

bool SelectionSource::observe(const nodes::ObservedNode& observed) {
  const std::string& name = observed.node.name;
  const auto set = [&](nodes::NodeNames& names, bool is_in) {
    return is_in ? names.insert(name).second : names.erase(name) > 0;
  };
  bool changed = SelectingSource::observe(observed);
  const bool matches = matched().contains(name);
  const bool drained = matches && asks_for_drain(observed.labels.find(api::kDrainLabel));
  changed = set(drained_, drained) || changed;
  const bool is_unwanted = observed.held && (!matches || drained);
  if (!is_unwanted) unmarked_.erase(name);
  return set(outgoing_, hands_over_ && is_unwanted && !unmarked_.contains(name)) || changed;
}

bool SelectionSource::forget(const std::string& node) {
  drained_.erase(node);
  unmarked_.erase(node);
  const bool was_outgoing = outgoing_.erase(node) > 0;
  return SelectingSource::forget(node) || was_outgoing;
}

nodes::ClaimPtr SelectionSource::claim_on(const std::string& node) const {
  if (outgoing_.contains(node)) return frozen_claim_;
  return is_drained(node) ? nullptr : SelectingSource::claim_on(node);
}

std::size_t SelectionSource::desired() const {
  return (choice().selector ? matched().size() : choice().names.size()) - drained_.size();
}

std::optional<api::Verdict> SelectionSource::shortfall() const {
  if (choice().selector && matched().empty()) return no_matching_nodes(*choice().selector);
  const std::vector<std::string> names = missing();
  if (names.empty() && !drained_.empty() && desired() == 0) {
    return api::Verdict{
        false, "Degraded",
        std::format("every node is drained: {}. Run `lb-operator drain --undo` on one, or add "
                    "another to spec.nodes",
                    api::sample_of(std::vector(std::from_range, drained_)))};
  }
  if (names.empty()) return std::nullopt;
  return api::Verdict{
      false, "NodesMissing",
      std::format("{} not registered: {}. Each is marked when it registers; if one is misspelt or gone "
                  "for good, correct spec.nodes.names",
                  api::counted(names.size(), "named node"), api::sample_of(names))};
}

api::Verdict no_matching_nodes(const kube::Selector& selector) {
  return {
      false, "NoMatchingNodes",
      std::format("no node matches {}. Label a node, or correct spec.nodes.selector", selector.to_string())};
}

PoolSource::PoolSource(const api::LoadBalancer& balancer, const PoolClaims& claims)
    : Source(Stage::LoadBalancer, api::kLoadBalancers, balancer),
      names_(claims.names),
      claim_(std::make_shared<const nodes::Claim>(claims.claim)),
      watches_all_(claims.watches_all) {
  mark_ = balancer.mark();
  frozen_claim_ = frozen_claim_of(balancer);
  keys_read_ = claims.keys_read;
  remarks_ = claims.remarks;
  if (claims.frozen) freeze(claims.frozen->reason, claims.frozen->message);
}

}  // namespace lbo::loadbalancer
