#include "operator/agent/core/route_table.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace lbo::agent {
namespace {

/// An election takes four heartbeats at most. The rest is for the orders to reach the next holder.
constexpr int kElectionHeartbeats = 4;
constexpr std::chrono::seconds kOrdersDelay{2};

std::set<Ip> all_addresses(const KernelState* installed) {
  std::set<Ip> addresses;
  if (installed == nullptr) return addresses;
  for (const GroupRules& rules : installed->groups) addresses.insert_range(*rules.addresses);
  return addresses;
}

}  // namespace

std::optional<std::vector<BgpRoutes>> RouteTable::update(const std::map<std::uint32_t, Group>& groups,
                                                         const KernelState* installed, Instant now) {
  // A group that has left the orders stays announced for as long as the kernel has it.
  for (auto& [key, before] : std::exchange(announced_, {})) {
    const GroupRules* const rules = installed != nullptr ? installed->find(key) : nullptr;
    if (rules == nullptr || rules->addresses != before.addresses) hand_over(before, rules, now);
    if (rules == nullptr || groups.contains(key)) continue;
    before.addresses = rules->addresses;
    announced_.emplace(key, std::move(before));
  }
  for (const auto& [key, group] : groups) {
    const GroupRules* const rules = installed != nullptr ? installed->find(key) : nullptr;
    const addresses::Orders& orders = *group.config().orders;
    if (rules == nullptr || !orders.bgp || !(group.announces() || group.withdrawing())) continue;
    announced_[key] = {rules->addresses, orders.communities, group.withdrawing(), orders.heartbeat};
  }

  std::vector<BgpRoutes> routes;
  for (const Announced& one : std::views::values(announced_)) {
    routes.push_back({*one.addresses, one.communities, one.graceful_shutdown});
  }
  const std::set<Ip> kept = handovers_.empty() ? std::set<Ip>() : all_addresses(installed);
  for (Handover& one : handovers_)
    std::erase_if(one.routes.addresses, [&](const Ip& address) { return !kept.contains(address); });
  std::erase_if(handovers_,
                [&](const Handover& one) { return now >= one.until || one.routes.addresses.empty(); });
  // Last, since an address that is listed twice has the attributes of its first listing.
  for (const Handover& one : handovers_) routes.push_back(one.routes);
  if (routes == routes_) return std::nullopt;
  return routes_ = std::move(routes);
}

void RouteTable::hand_over(const Announced& before, const GroupRules* after, Instant now) {
  std::set<Ip> moved(std::from_range, *before.addresses);
  if (after != nullptr) {
    for (const Ip& address : *after->addresses) moved.erase(address);
  }
  if (moved.empty()) return;
  handovers_.push_back({{{std::from_range, moved}, before.communities, true},
                        now + kElectionHeartbeats * before.heartbeat + kOrdersDelay});
}

}  // namespace lbo::agent
