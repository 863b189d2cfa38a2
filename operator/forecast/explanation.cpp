#include "operator/forecast/explanation.hpp"

#include <algorithm>

namespace lbo::forecast {

void Explanation::add_addresses(const Holdings& holdings) {
  for (const AddressHolding& address : holdings.addresses) {
    if (address.concerns(node)) addresses.push_back(address);
  }
}

Explanation explain_node(const Simulation& simulation, const api::Node& node) {
  Explanation told{.node = node.name};
  const auto claims = simulation.board.claims_on(node.name);
  std::map<std::string, std::string, std::less<>> by_mark;
  for (const auto& balancer : simulation.balancers.all()) {
    const std::string id = nodes::source_id(api::kLoadBalancers, balancer->key());
    by_mark.emplace(balancer->mark(), id);
    told.pools.push_back({balancer->key(), std::ranges::contains(claims, id, &nodes::SourceClaim::source),
                          simulation.explain(*balancer, node)});
  }

  const auto ledger = nodes::read_ledger(node.ledger);
  // By the ledger, or else by the load balancer that a reserved mark names.
  const auto owner = [&](nodes::Ledger::Section section, std::string_view key, std::string_view mark) {
    const std::string_view recorded = *ledger ? (*ledger)->owner(section, key) : "";
    const auto balancer = by_mark.find(mark);
    return recorded.empty() && balancer != by_mark.end() ? balancer->second : std::string(recorded);
  };
  using Entry = nodes::Ledger::Entry;
  for (const auto& [key, value] : node.labels)
    told.labels.push_back(
        {key.str(), value.str(), owner(&Entry::labels, key.view(), api::mark_in(key.view()))});
  for (const api::Taint& taint : node.taints) {
    told.taints.emplace_back(taint, owner(&Entry::taints, taint.id(),
                                          api::is_reserved(taint.key.view()) ? taint.value.view() : ""));
  }
  for (const auto& [key, value] : node.annotations) {
    if (std::string id = owner(&Entry::annotations, key.view(), ""); !id.empty())
      told.annotations.push_back({key.str(), value.str(), std::move(id)});
  }
  return told;
}

}  // namespace lbo::forecast
