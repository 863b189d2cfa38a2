#include "operator/loadbalancer/pool.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "operator/loadbalancer/pool_choice.hpp"

namespace lbo::loadbalancer {
namespace {

using enum NodeHealth;

kube::Time trial_end(const Handover& handover, std::chrono::nanoseconds first) {
  constexpr int kMostDoublings = 12;
  return handover.since + std::min<std::chrono::nanoseconds>(
                              first * (1 << std::min(handover.attempt - 1, kMostDoublings)), kLongestTrial);
}

/// One call of `next_members`.
class Stepper {
 public:
  Stepper(const PoolSpec& spec, const Candidates& candidates, PoolState state, kube::Time now)
      : spec_(spec),
        candidates_(candidates),
        now_(now),
        step_{.state = std::move(state)},
        state_(step_.state) {}

  PoolStep run() && {
    std::erase_if(state_.passed_over, [&](const auto& entry) { return entry.second <= now_; });
    time_members();
    review_handovers();
    shrink();
    // An empty place is worse than an unfit member, so it is filled first.
    replace_members([](NodeHealth health) { return health >= NoLongerMatches; });
    grow();
    replace_members(calls_for_replacement);
    rebalance();
    // A replacement may carry the label already, and then no change to it would follow.
    review_handovers();
    time_members();
    note_next_step();
    return std::move(step_);
  }

 private:
  [[nodiscard]] const Candidate& node(const std::string& name) const { return candidates_.find(name); }

  /// The handover that is bringing the node in, if any.
  [[nodiscard]] Handover* arrival_of(const std::string& name) const {
    const auto found = std::ranges::find(state_.handovers, name, &Handover::to);
    return found == state_.handovers.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool any_member_serves() const {
    const auto serves = [&](const std::string& name) { return node(name).serving; };
    return std::ranges::any_of(state_.members, serves) || std::ranges::any_of(state_.leaving, serves);
  }

  /// An agent's no needs no waiting for. But while no member serves, the spec may be at fault, and each node
  /// that is tried may have its pods evicted.
  [[nodiscard]] std::chrono::nanoseconds first_trial(const Candidate& replacement) const {
    if (!replacement.cannot_hold) return kFirstTrial;
    if (any_member_serves()) return kFirstTrialOfUnable;
    return std::clamp<std::chrono::nanoseconds>(spec_.failover_after, kFirstTrialOfUnable, kFirstTrial);
  }

  /// When the node will have been out of action for too long.
  [[nodiscard]] std::optional<kube::Time> serving_deadline(const std::string& name) const {
    if (!spec_.can_serve || node(name).serving) return std::nullopt;
    if (const Handover* arrival = arrival_of(name)) return trial_end(*arrival, first_trial(node(name)));
    const auto since = state_.not_serving.find(name);
    if (since == state_.not_serving.end()) return std::nullopt;
    return since->second + std::max(spec_.failover_after, node(name).time_to_start);
  }

  [[nodiscard]] NodeHealth health(const std::string& name) const {
    const NodeHealth own = node(name).health;
    if (own != Fit || now_ < serving_deadline(name).value_or(kube::Time::max())) return own;
    return node(name).cannot_hold || !node(name).agent_fault.empty() ? CannotHold : NotServing;
  }

  /// No time counts against a member while it is down, or while the pod before it is still draining.
  void time_members() {
    const auto is_timed = [&](const std::string& name) {
      if (!spec_.can_serve || !state_.claims(name) || arrival_of(name) != nullptr) return false;
      const Candidate& one = node(name);
      return one.marked && !one.serving && !one.fails_at && one.draining_until.value_or(now_) <= now_;
    };
    std::erase_if(state_.not_serving, [&](const auto& entry) { return !is_timed(entry.first); });
    for (const std::string& name : state_.members) {
      if (is_timed(name)) state_.not_serving.try_emplace(name, now_);
    }
  }

  void review_handovers() {
    std::vector<Handover> open;
    for (Handover handover : std::vector(state_.handovers)) {
      if (goes_on(handover)) open.push_back(std::move(handover));
    }
    state_.handovers = std::move(open);
  }

  bool goes_on(Handover& handover) {
    const Candidate& from = node(handover.from);
    const Candidate& to = node(handover.to);
    if (from.health == Deleted) state_.leaving.erase(from.name);
    if (!handover.released && is_called_off(handover)) {
      if (failed_to_serve(health(to.name))) pass_over(to.name, NotServing);
      undo(handover);
      return false;
    }
    if (!handover.released && to.health == Fit && to.marked &&
        (to.serving || !(from.serving || from.in_use))) {
      handover.released = true;
      state_.leaving.erase(from.name);
      pass_over(from.name, handover.reason);
      step_.completed.push_back(handover);
    }
    return !handover.released || (spec_.checks_members && !to.serving && !calls_for_replacement(to.health));
  }

  [[nodiscard]] bool is_called_off(const Handover& handover) const {
    const Candidate& from = node(handover.from);
    const Candidate& to = node(handover.to);
    const bool recovered = from.health == Fit && (from.serving || !failed_to_serve(handover.reason));
    // A node that refused its marks passes its turn on instead, since it has to be remembered as such.
    if (to.health == WriteRefused) return recovered && handover.reason != WriteRefused;
    if (calls_for_replacement(to.health) || (to.health == Flapping && !to.marked)) return true;
    if (!recovered || !from.marked) return false;
    return (!to.marked && handover.reason != Fit) || (from.serving && failed_to_serve(health(to.name)));
  }

  void undo(const Handover& handover) {
    if (node(handover.to).health == WriteRefused) pass_over(handover.to, WriteRefused);
    state_.members.erase(handover.to);
    state_.leaving.erase(handover.from);
    state_.members.insert(handover.from);
    spares_.reset();
  }

  void pass_over(const std::string& name, NodeHealth reason) {
    if (reason == WriteRefused) state_.passed_over[name] = now_ + kRefusalMemory;
    if (failed_to_serve(reason)) state_.passed_over[name] = now_ + kNotServingMemory;
  }

  /// Unfit members do not count: they serve no zone.
  [[nodiscard]] ZoneCounts zones() const {
    ZoneCounts counts;
    for (const std::string& name : state_.members) {
      if (!calls_for_replacement(health(name))) ++counts[node(name).zone];
    }
    return counts;
  }

  Spares& spares() {
    if (!spares_) spares_.emplace(candidates_.all(), state_);
    return *spares_;
  }

  [[nodiscard]] std::string worst(const ZoneCounts& counts) const {
    const auto health_of = [this](const std::string& name) { return health(name); };
    return worst_member(state_.members, candidates_, counts, health_of);
  }

  /// Takes a member out. If it was a replacement, the node that it was to replace is back in its place.
  void remove(const std::string& name) {
    state_.members.erase(name);
    if (const Handover* arrival = arrival_of(name)) {
      if (state_.leaving.contains(arrival->from)) undo(*arrival);
      std::erase_if(state_.handovers, [&](const Handover& one) { return one.to == name; });
    }
  }

  void shrink() {
    while (state_.members.size() > spec_.replicas) {
      const std::string name = worst(zones());
      // After a crash the marks can show a handover that the status did not yet have.
      const auto successor = std::ranges::find_if(state_.members, [&](const std::string& other) {
        return node(name).serving && !node(other).serving && health(other) == Fit &&
               arrival_of(other) == nullptr;
      });
      if (successor == state_.members.end()) {
        remove(name);
      } else {
        hand_over(name, std::string(*successor), health(name));
      }
    }
  }

  void grow() {
    if (state_.members.size() >= spec_.replicas) return;
    ZoneCounts counts = zones();
    while (state_.members.size() < spec_.replicas) {
      const Candidate* const spare = spares().best(counts);
      if (spare == nullptr) {
        step_.wants_spares = true;
        return;
      }
      spares().take(*spare);
      state_.members.insert(spare->name);
      ++counts[spare->zone];
    }
  }

  /// A proxy that is broken on every node looks the same as a broken node, and each node that is tried may
  /// have its pods evicted. So one spare is on trial at a time.
  [[nodiscard]] bool may_try_a_spare_for(const std::string& name) const {
    const bool is_replacement = arrival_of(name) != nullptr;
    return std::ranges::none_of(state_.handovers, [&](const Handover& other) {
      return other.to != name && (!is_replacement || other.attempt > 1);
    });
  }

  /// A zone may be a subnet that the addresses are not on. So once a replacement cannot hold them either, the
  /// zones where a member serves come first, and the replacement's own comes last.
  [[nodiscard]] ZoneCounts zones_to_replace(const std::string& name, NodeHealth reason) const {
    if (reason != CannotHold || arrival_of(name) == nullptr) return zones();
    ZoneCounts counts{{node(name).zone, 1}};
    for (const nodes::NodeNames* names : {&state_.members, &state_.leaving}) {
      for (const std::string& other : *names) {
        if (node(other).serving) counts[node(other).zone] = -1;
      }
    }
    return counts;
  }

  void replace_members(bool (*is_due)(NodeHealth)) {
    for (const std::string& name : nodes::NodeNames(state_.members)) {
      const NodeHealth reason = health(name);
      if (!is_due(reason) || (failed_to_serve(reason) && !may_try_a_spare_for(name))) continue;
      // Two nodes that refuse their marks would take turns for ever.
      const Candidate* const spare = spares().best(zones_to_replace(name, reason), reason != WriteRefused);
      if (spare == nullptr) {
        step_.wants_spares = true;
        if (reason >= NoLongerMatches) remove(name);
        continue;
      }
      spares().take(*spare);
      if (reason == NotReady || failed_to_serve(reason)) step_.to_confirm.insert({name, spare->name});
      hand_over(name, spare->name, reason);
    }
  }

  void hand_over(const std::string& from, const std::string& to, NodeHealth reason) {
    state_.members.erase(from);
    state_.members.insert(to);
    Handover* const arrival = arrival_of(from);
    if (arrival != nullptr || reason == WriteRefused) pass_over(from, reason);
    if (arrival != nullptr && !arrival->released) {
      // A replacement that never served passes its turn on, and goes at once.
      arrival->to = to;
      arrival->since = now_;
      if (failed_to_serve(reason)) ++arrival->attempt;
      return;
    }
    const int attempt = arrival == nullptr ? 1 : arrival->attempt + 1;
    std::erase_if(state_.handovers, [&](const Handover& one) { return one.to == from; });
    if (reason != WriteRefused && reason != Deleted) state_.leaving.insert(from);
    state_.handovers.push_back({from, to, reason, now_, attempt});
  }

  /// Keeps the time of the spares in zones that have two members fewer than the fullest.
  void time_fit_spares(const ZoneCounts& counts) {
    const int fullest = counts.empty() ? 0 : std::ranges::max(std::views::values(counts));
    const auto room_in = [&](std::string_view zone) {
      const auto count = counts.find(zone);
      return zone.empty() ? 0 : fullest - 1 - (count == counts.end() ? 0 : count->second);
    };
    std::erase_if(state_.fit_spares, [&](const auto& entry) {
      const Candidate& spare = node(entry.first);
      return !spec_.rebalance_after || spare.health != Fit || spare.discouraged ||
             state_.claims(spare.name) || room_in(spare.zone) < 1;
    });
    if (!spec_.rebalance_after || fullest < 2) return;
    step_.wants_spares = true;
    for (const std::string_view zone : spares().zones()) {
      const auto is_in_zone = [&](const auto& entry) { return node(entry.first).zone == zone; };
      auto room = room_in(zone) - std::ranges::count_if(state_.fit_spares, is_in_zone);
      for (const Candidate* spare : spares().good_ones_in(zone, std::max(room_in(zone), 0))) {
        if (room < 1 || state_.fit_spares.size() >= spec_.replicas) break;
        if (state_.fit_spares.try_emplace(spare->name, now_).second) --room;
      }
    }
  }

  void rebalance() {
    if (!spec_.rebalance_after && state_.fit_spares.empty()) return;
    const ZoneCounts counts = zones();
    time_fit_spares(counts);
    const bool all_is_well =
        state_.handovers.empty() && std::ranges::all_of(state_.members, [&](const auto& name) {
          return health(name) == Fit && node(name).marked && (node(name).serving || !spec_.checks_members);
        });
    if (!all_is_well) return;
    std::vector<Candidate> due;
    for (const auto& [name, since] : state_.fit_spares) {
      if (since + *spec_.rebalance_after <= now_) due.push_back(node(name));
    }
    const Candidate* const spare = Spares(due, state_).best(counts);
    if (spare == nullptr) return;
    const std::string from = worst(counts);
    step_.to_confirm.insert({from, spare->name});
    spares().take(*spare);
    hand_over(from, spare->name, Fit);
    time_fit_spares(zones());
  }

  void note_next_step() {
    const auto note = [&](std::optional<kube::Time> time) {
      if (time && *time > now_) step_.next_step = std::min(*time, step_.next_step.value_or(*time));
    };
    for (const std::string& name : state_.members) {
      note(node(name).fails_at);
      note(node(name).draining_until);
      note(serving_deadline(name));
    }
    for (const kube::Time until : std::views::values(state_.passed_over)) note(until);
    for (const kube::Time since : std::views::values(state_.fit_spares)) note(since + *spec_.rebalance_after);
  }

  const PoolSpec& spec_;
  const Candidates& candidates_;
  kube::Time now_;
  PoolStep step_;
  PoolState& state_;
  /// Made when first needed.
  std::optional<Spares> spares_;
};

}  // namespace

PoolStep next_members(const PoolSpec& spec, const Candidates& candidates, PoolState state, kube::Time now) {
  return Stepper(spec, candidates, std::move(state), now).run();
}

}  // namespace lbo::loadbalancer
