#include "operator/loadbalancer/pool_choice.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>

namespace lbo::loadbalancer {
namespace {

/// Lower is better. A node with no zone might be in anyone's, so a known one goes first.
auto rank_by_spread(const Candidate& node, const ZoneCounts& zones) {
  const auto crowd = zones.find(node.zone);
  return std::tuple(crowd == zones.end() ? 0 : crowd->second, node.shared, node.zone.empty(),
                    std::string_view(node.name));
}

}  // namespace

Spares::Spares(std::span<const Candidate> candidates, const PoolState& state) {
  for (const Candidate& node : candidates) {
    if (node.health != NodeHealth::Fit || state.claims(node.name)) continue;
    const auto passed_over = state.passed_over.find(node.name);
    by_zone_[node.zone].push_back(
        {passed_over == state.passed_over.end() ? kube::Time() : passed_over->second, node.discouraged,
         node.shared, &node});
  }
  for (std::vector<Spare>& spares : std::views::values(by_zone_)) std::ranges::sort(spares, std::greater());
}

const Candidate* Spares::best(const ZoneCounts& zones, bool even_passed_over) const {
  if (by_zone_.empty()) return nullptr;
  const auto best_of_each =
      by_zone_ | std::views::transform([](const auto& zone) { return zone.second.back(); });
  const Spare best = std::ranges::min(best_of_each, {}, [&](const Spare& spare) {
    return std::tuple(spare.passed_over_until, spare.discouraged, rank_by_spread(*spare.node, zones));
  });
  return even_passed_over || best.passed_over_until == kube::Time() ? best.node : nullptr;
}

void Spares::take(const Candidate& spare) {
  const auto zone = by_zone_.find(spare.zone);
  if (zone == by_zone_.end()) return;
  std::erase_if(zone->second, [&](const Spare& one) { return one.node->name == spare.name; });
  if (zone->second.empty()) by_zone_.erase(zone);
}

std::vector<const Candidate*> Spares::good_ones_in(std::string_view zone, std::size_t most) const {
  std::vector<const Candidate*> good;
  for (const Spare& spare : by_zone_.at(zone) | std::views::reverse | std::views::take(most)) {
    if (spare.passed_over_until == kube::Time() && !spare.discouraged) good.push_back(spare.node);
  }
  return good;
}

std::vector<std::string_view> Spares::zones() const {
  return {std::from_range, std::views::keys(by_zone_)};
}

std::string worst_member(const nodes::NodeNames& members, const Candidates& candidates,
                         const ZoneCounts& zones,
                         boost::compat::function_ref<NodeHealth(const std::string&)> health) {
  return std::ranges::max(members, {}, [&](const std::string& name) {
    const Candidate& member = candidates.find(name);
    return std::tuple(health(name), !member.serving, !member.marked, rank_by_spread(member, zones));
  });
}

}  // namespace lbo::loadbalancer
