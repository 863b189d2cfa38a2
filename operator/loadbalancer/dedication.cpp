#include "operator/loadbalancer/dedication.hpp"

#include <format>

#include "operator/api/text.hpp"

namespace lbo::loadbalancer {
namespace {

nodes::Claim dedication_claim(const api::LoadBalancer& balancer,
                              std::initializer_list<std::string_view> effects) {
  nodes::Claim claim{.labels = {{balancer.node_label(), "true"}}};
  for (const std::string_view effect : effects) {
    if (!effect.empty()) claim.taints.emplace_back(api::kDedicatedTaint, balancer.mark(), effect);
  }
  return claim;
}

}  // namespace

Dedication::Dedication(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed)
    : SelectingSource(Stage::LoadBalancer, api::kLoadBalancers, balancer, balancer.nodes,
                      dedication_claim(balancer, {balancer.nodes.taint_effect})),
      mark_(balancer.mark()) {
  // Spelt out, as nodes that the Go controller marked have no ledger to say what is kept.
  nodes::Claim kept = dedication_claim(balancer, {api::kNoSchedule, api::kPreferNoSchedule, api::kNoExecute});
  kept.frozen = true;
  frozen_claim_ = std::make_shared<const nodes::Claim>(std::move(kept));

  if (!allowed.allows(balancer.ns)) {
    freeze(
        "NamespaceNotAllowed",
        std::format(
            "the namespace {} is not in the operator's --allowed-namespaces, so nothing is changed for it. "
            "Move the LoadBalancer, or ask for the namespace to be allowed",
            balancer.ns));
  }
}

std::size_t Dedication::desired() const {
  return choice().selector ? matched().size() : choice().names.size();
}

std::optional<api::Verdict> Dedication::shortfall() const {
  if (choice().selector && matched().empty()) {
    return api::Verdict{false, "NoMatchingNodes",
                        std::format("no node matches {}. Label a node, or correct spec.nodes.selector",
                                    choice().selector->to_string())};
  }
  const std::vector<std::string> names = missing();
  if (names.empty()) return std::nullopt;
  return api::Verdict{
      false, "NodesMissing",
      std::format("{} not registered: {}. Each is marked when it registers; if one is misspelt or gone "
                  "for good, correct spec.nodes.names",
                  api::counted(names.size(), "named node"), api::sample_of(names))};
}

std::string Dedication::explain(const std::string& node, const nodes::LabelView& labels) const {
  if (frozen()) return std::format("frozen ({}): {}", frozen()->reason, frozen()->message);
  if (choice().empty()) return "the load balancer asks for no nodes";
  if (!choice().selector) {
    return choice().names.contains(node) ? "in spec.nodes.names" : "not in spec.nodes.names";
  }
  const kube::Requirement* const unmet = choice().selector->first_unmet(labels);
  return unmet == nullptr ? "matches the selector"
                          : "does not match the selector: needs " + unmet->to_string();
}

}  // namespace lbo::loadbalancer
