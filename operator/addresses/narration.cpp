#include "operator/addresses/narration.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "operator/addresses/ability.hpp"
#include "operator/addresses/floating_status.hpp"
#include "operator/api/text.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::addresses {
namespace {

constexpr runtime::Metrics::Name kHolders{
    "lb_operator_floating_address_holders",
    "Nodes that hold the floating address; 1 when all is well. Those that share it by BGP count as one."};
constexpr runtime::Metrics::Name kHolder{"lb_operator_floating_address_holder",
                                         "Always 1; the label names a node that holds the floating address."};
constexpr runtime::Metrics::Name kBackups{
    "lb_operator_floating_backups",
    "Other members that could take over, for the address that has the fewest."};
constexpr runtime::Metrics::Name kMoves{"lb_operator_floating_address_moves_total",
                                        "Times that a floating address gained a holder."};

constexpr std::array<std::pair<MoveReason, std::string_view>, 7> kMoveCauses{{
    {MoveReason::HolderSilent, "the holder's host or agent stopped answering"},
    {MoveReason::HolderDeaf, "the holder received nothing"},
    {MoveReason::ProxyDown, "the holder's proxy failed its check, or it lost its BGP sessions"},
    {MoveReason::ProxyUnready, "the holder's proxy was unready or being replaced"},
    {MoveReason::HolderLeaving, "the holder is leaving or cordoned, or its agent is stopping"},
    {MoveReason::HolderResigned, "the holder gave it up"},
    {MoveReason::Rebalance, "to spread the addresses evenly"},
}};

struct Move {
  /// Stands for the addresses in a message.
  std::string subject;
  NodeList from;
  NodeList to;
  std::string reason;
  bool several_are_normal = false;
};

FloatingStatus floating_in(const std::shared_ptr<const api::LoadBalancer>& balancer) {
  return balancer ? FloatingStatus::read(balancer->status) : FloatingStatus();
}

/// Calls `visit(name, labels, value)` for each gauge that the status leads to.
void for_each_gauge(const api::LoadBalancer& balancer, const FloatingStatus& status, const auto& visit) {
  const runtime::MetricLabels own{{"namespace", balancer.ns}, {"name", balancer.name}};
  if (status.backups) visit(kBackups, own, static_cast<double>(*status.backups));
  if (status.announce == api::Announce::None) return;
  for (const VipStatus& address : status.addresses) {
    runtime::MetricLabels labels = own;
    labels["vip"] = address.vip.to_string();
    const bool shared = status.announce == api::Announce::Bgp && address.active_active;
    visit(kHolders, labels,
          shared && !address.holders.empty() ? 1.0 : static_cast<double>(address.holders.size()));
    for (const Holder& holder : address.holders) {
      labels["node"] = holder.node;
      visit(kHolder, labels, 1.0);
    }
  }
}

std::string cause_of(const std::string& reason) {
  const auto found =
      std::ranges::find(kMoveCauses, reason, [](const auto& one) { return name_of(one.first); });
  return found == kMoveCauses.end() ? "" : std::format(": {} ({})", found->second, reason);
}

void announce(runtime::Environment& environment, const api::LoadBalancer& balancer, const Move& move) {
  if (move.from == move.to) return;
  const runtime::Subject subject(api::kLoadBalancers, balancer);
  const std::string object = subject.to_string();
  const auto warn = [&](std::string_view reason, const std::string& note) {
    log::warn({.controller = "loadbalancer", .object = object, .reason = reason}, note);
    environment.events.warning(subject, reason, note);
  };
  const std::string from = api::sample_of(move.from, " and ");
  const std::string to = api::sample_of(move.to, " and ");
  if (move.to.empty())
    return warn("AddressNotHeld", std::format("no node holds {}; {} did", move.subject, from));
  if (move.to.size() > 1 && !move.several_are_normal) {
    return warn("SplitBrain", std::format("{} both hold {}", to, move.subject));
  }
  const bool moved = move.from.size() == 1 && move.to.size() == 1;
  const bool gained = !std::ranges::includes(move.from, move.to);
  const std::string_view reason = moved ? "AddressMoved" : "AddressHeld";
  const std::string note =
      (moved ? std::format("{} moved from {} to {}", move.subject, from, to)
             : std::format("{} {} {}", to, move.to.size() == 1 ? "holds" : "hold", move.subject)) +
      (gained ? cause_of(move.reason) : "");
  log::info({.controller = "loadbalancer", .object = object, .reason = reason}, note);
  environment.events.normal(subject, reason, note);
  if (gained || !move.several_are_normal) environment.metrics.counter(kMoves).Increment();
}

}  // namespace

void export_holders(runtime::Metrics& metrics, const informer::Change<api::LoadBalancer>& change) {
  metrics.counter(kMoves);
  for_each_gauge(change.latest(), floating_in(change.before),
                 [&](const auto& name, const auto& labels, double) { metrics.remove_gauge(name, labels); });
  if (change.latest().deleting) return;
  for_each_gauge(
      change.latest(), floating_in(change.after),
      [&](const auto& name, const auto& labels, double value) { metrics.gauge(name, labels).Set(value); });
}

void announce_moves(runtime::Environment& environment, const informer::Change<api::LoadBalancer>& change) {
  const FloatingStatus before = floating_in(change.before);
  const FloatingStatus after = floating_in(change.after);
  if (after.announce == api::Announce::None) return;
  for (const VipStatus& address : after.addresses) {
    const VipStatus* const old = before.find(address.vip);
    announce(
        environment, change.latest(),
        {address.vip.to_string(), old != nullptr ? old->holder_names() : NodeList(), address.holder_names(),
         address.holders.empty() ? "" : std::ranges::max(address.holders, {}, &Holder::since).reason,
         after.announce == api::Announce::Bgp && address.active_active});
  }
}

void announce_moves(runtime::Environment& environment, const api::LoadBalancer& balancer,
                    const Orders& before, const Orders& after) {
  for (const Group& group : after.groups) {
    const auto old = std::ranges::find(before.groups, group.id, &Group::id);
    if (!group.services || old == before.groups.end()) continue;
    const std::string first = group.addresses.front().to_string();
    const std::size_t others = group.addresses.size() - 1;
    announce(environment, balancer,
             {others == 0 ? first : std::format("{} and {} more", first, others), old->holders, group.holders,
              group.reason, has_several_holders(group, after.bgp)});
  }
}

}  // namespace lbo::addresses
