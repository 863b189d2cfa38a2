#include <algorithm>
#include <format>
#include <ranges>

#include "operator/agent/core/machine.hpp"

/// Brings the groups up to date, and tells each driver what has changed for it.
namespace lbo::agent {
namespace {

constexpr std::chrono::milliseconds kUpdatePeriod{1000};
/// While the agent stops, or doubts its link.
constexpr std::chrono::milliseconds kQuickUpdatePeriod{100};
/// How long a stopping holder waits for a fitter node to take over, before it resigns to any.
constexpr std::chrono::seconds kHandoverPatience{1};
/// How much later than this node a peer may get the same orders.
constexpr std::chrono::seconds kOrdersSkew{1};
/// How long a drained node waits to be dropped from the orders, which takes the operator.
constexpr std::chrono::seconds kDropPatience{5};
/// A Service's address comes from a range that is set aside, and should answer at once.
constexpr std::chrono::milliseconds kServiceProbeTime{120};
constexpr std::chrono::milliseconds kVipProbeTime{1000};

std::string describe(const std::vector<Ip>& addresses) {
  const std::string first = addresses.front().to_string();
  return addresses.size() == 1 ? first : std::format("{} and {} more", first, addresses.size() - 1);
}

}  // namespace

void Machine::update(Instant now, Effects& effects) {
  std::erase_if(left_at_, [&](const auto& entry) {
    return now >= entry.second + kOrdersSkew && groups_.erase(entry.first) > 0;
  });
  for (Group& group : std::views::values(groups_)) group.update(facts_, peers_, now, effects);
  update_exit(now, effects);
  update_watches(now, effects);
  update_kernel(effects);
  update_responder(now);
  if (auto routes = routes_.update(groups_, facts_.installed.get(), now)) effects.routes = std::move(routes);
  request_counts(now, effects);
  update_report(now, effects);
  const bool quick = (stopped_at_ && !facts_.released) || has_group_that(&Group::may_be_cut_off);
  update_at_ = next_tick(now, quick ? kQuickUpdatePeriod : kUpdatePeriod);
}

void Machine::update_exit(Instant now, Effects& effects) {
  const std::optional<Departure> departure = judge_.departure();
  if (!departure || facts_.exiting) return;
  const auto groups = std::views::values(groups_);
  const bool released = *departure == Departure::Released;
  const bool newly_released = released && !facts_.released;
  if (newly_released && !groups_.empty()) {
    effects.log.push_back(
        {.reason = "Draining", .message = "the node is no member any more; waiting for it to drain"});
  }
  facts_.released = released;
  if (released) {
    // Until then its peers pass strays through it.
    drained_at_ = std::ranges::all_of(groups, &Group::drained) ? std::optional(drained_at_.value_or(now))
                                                               : std::nullopt;
    facts_.exiting = groups_.empty() || (drained_at_ && now >= *drained_at_ + kDropPatience) ||
                     now >= *stopped_at_ + kLongestDrain;
  } else {
    facts_.exiting =
        now >= *stopped_at_ + kHandoverPatience || std::ranges::none_of(groups, [](const Group& group) {
          return group.announces() && group.has_successor();
        });
  }
  if (!facts_.exiting && !newly_released) return;
  for (Group& group : groups) group.update(facts_, peers_, now, effects);
}

void Machine::update_watches(Instant now, Effects& effects) {
  std::map<Channel, PeerMonitor::Watch> watches;
  std::set<addresses::ProxyCheck> checks;
  for (const Group& group : std::views::values(groups_)) {
    add_watches(group.config(), group.peers(), group.fitness(), watches);
    if (auto check = group.config().check()) checks.insert(std::move(*check));
  }
  // Until the tunnel is there, a probe through it would be a miss.
  if (!facts_.installed || !facts_.installed->tunnel) {
    for (PeerMonitor::Watch& watch : std::views::values(watches)) watch.tunnel.reset();
  }
  peers_.set(std::move(watches), now, effects);
  if (checks == checks_) return;
  std::erase_if(facts_.checks, [&](const auto& entry) { return !checks.contains(entry.first); });
  effects.checks = checks_ = std::move(checks);
}

KernelState Machine::wanted_kernel_state() const {
  const bool leaves = facts_.exiting && judge_.departure() != Departure::Replaced;
  KernelState state{.ordered = named_ || leaves};
  if (leaves && !has_group_that(&Group::withdrawing)) return state;
  for (const Group& group : std::views::values(groups_)) {
    if (!group.rules()) continue;
    state.groups.push_back(*group.rules());
    const GroupConfig& config = group.config();
    for (const PeerView& peer : group.peers()) {
      const std::optional<Ip> hop = next_hop(config, peer);
      if (!config.tunnelled() || !hop) continue;
      if (!state.tunnel) state.tunnel = Tunnel{*config.node_address(node_)};
      state.tunnel->next_hops.emplace(*hop, *config.node_address(peer.peer->node));
    }
  }
  for (const Interface& interface : network_->interfaces) {
    for (const bool v6 : {false, true}) {
      const std::optional<Ip> source = source_address(interface, v6);
      if (!state.groups.empty() && source && source->is_global_unicast() &&
          interface.name != kIpvsInterface) {
        state.sources.emplace_back(interface.index, *source);
      }
    }
  }
  return state;
}

void Machine::update_kernel(Effects& effects) {
  // An earlier agent's tables stay until this one knows better.
  if (!kernel_ && has_group_that(&Group::awaits_check)) return;
  KernelState state = wanted_kernel_state();
  if (kernel_ && *kernel_ == state) return;
  effects.kernel = kernel_ = std::make_shared<const KernelState>(std::move(state));
  kernel_answered_ = false;
}

void Machine::update_responder(Instant now) {
  std::erase_if(answered_, [&](const auto& entry) {
    return !facts_.installed || facts_.installed->find(entry.first) == nullptr;
  });
  for (auto& [key, answered] : answered_) answered.addresses = facts_.installed->find(key)->addresses;
  for (const auto& [key, group] : groups_) {
    const GroupRules* const installed = facts_.installed ? facts_.installed->find(key) : nullptr;
    const GroupConfig& config = group.config();
    if (installed == nullptr || config.orders->bgp) {
      answered_.erase(key);
      continue;
    }
    answered_[key] = {.key = key,
                      .attachment = installed->attachment,
                      .addresses = installed->addresses,
                      .holds = group.announces(),
                      .probed_by_peer = group.had_other_holder(),
                      .has_holder = !config.group->holders.empty(),
                      .conflicts = config.orders->conflicts,
                      .probe_time = config.group->services ? kServiceProbeTime : kVipProbeTime};
  }
  responder_.set({std::from_range, std::views::values(answered_)}, now);
  for (auto& [key, group] : groups_) {
    if (group.take_announcement()) responder_.announce(key, now);
    if (group.announces() && !group.holds() && !responder_.probing(key)) group.on_probed();
  }
}

void Machine::request_counts(Instant now, Effects& effects) {
  for (const auto& [key, group] : groups_) {
    if (now >= count_connections_at_ && group.wants_count())
      effects.count_connections[key] = group.config().addresses;
    if (now >= count_packets_at_ && group.may_be_cut_off())
      effects.count_packets.insert(group.rules()->attachment.interface);
  }
  if (!effects.count_connections.empty()) count_connections_at_ = next_tick(now, kUpdatePeriod);
  if (!effects.count_packets.empty()) count_packets_at_ = next_tick(now, kQuickUpdatePeriod);
  if (!has_group_that(&Group::may_be_cut_off)) received_.clear();
}

void Machine::update_report(Instant now, Effects& effects) {
  std::erase_if(logged_, [&](const auto& entry) { return !groups_.contains(entry.first); });
  addresses::NodeReport report{.subnets = subnets_within(*network_, allowed_ranges_), .sessions = sessions_};
  bool in_handover = false;
  for (const auto& [key, group] : groups_) {
    addresses::GroupReport& own = report.groups.emplace_back(group.report(facts_, now));
    if (own.faults.size() < addresses::kMostFaults) own.faults.append_range(responder_.faults(key));
    log_changes(group, own, effects);
    in_handover |= group.in_handover(now);
  }
  // The next holder reports first, so that the status goes from one holder to the next and not through none.
  if (in_handover && !facts_.exiting) return;
  // An earlier agent's report stays until this one knows as much.
  if (!report_ && (!named_ || !kernel_answered_)) return;
  if (report != report_) effects.report = report_ = std::move(report);
}

void Machine::log_changes(const Group& group, const addresses::GroupReport& report, Effects& effects) {
  const GroupConfig& config = group.config();
  const auto say = [&](bool warning, std::string_view reason, std::string message) {
    effects.log.push_back({warning, config.orders->balancer, reason, std::move(message)});
  };
  auto& [held, trouble] = logged_[config.key];
  const bool holds = report.holds && report.faults.size() < config.group->addresses.size();
  if (std::exchange(held, holds) != holds) {
    const std::string what = describe(config.group->addresses);
    if (holds) say(false, "AddressHeld", std::format("holding {} ({})", what, name_of(report.reason)));
    if (!holds) say(false, "AddressGivenUp", "no longer holding " + what);
  }
  std::string now_wrong;
  if (report.problem != addresses::Problem::None) {
    now_wrong = std::format("cannot hold {}: {}", describe(config.group->addresses), report.detail);
  } else if (!report.faults.empty()) {
    now_wrong = std::format("cannot hold {}: {}", report.faults.front().address.to_string(),
                            report.faults.front().detail);
  } else if (!report.warnings.empty()) {
    now_wrong = "this node has a limit: " + report.warnings.front().detail;
  }
  if (std::exchange(trouble, now_wrong) == now_wrong || now_wrong.empty()) return;
  say(true, now_wrong.starts_with("cannot") ? "CannotHold" : "Degraded", std::move(now_wrong));
}

}  // namespace lbo::agent
