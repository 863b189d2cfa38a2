#include "operator/loadbalancer/pool.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "operator/api/text.hpp"

namespace lbo::loadbalancer {
namespace {

std::vector<std::string> nodes_in_status(const api::LoadBalancer& balancer) {
  const boost::json::value status = balancer.status;
  std::vector<std::string> ignored;
  std::vector<std::string> names;
  for (const api::Field& node : api::Field(&status, "status", ignored)["nodeStatuses"]["nodes"].items()) {
    names.push_back(node["name"].text());
  }
  return names;
}

}  // namespace

Pool::Pool(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed, const Pool* previous)
    : Dedication(balancer, allowed),
      replicas_(*balancer.nodes.replicas),
      spread_by_(balancer.nodes.spread_by),
      failover_after_(balancer.nodes.failover_after),
      label_(balancer.node_label()),
      adopting_(previous == nullptr || previous->adopting_) {
  if (adopting_) {
    in_status_ = nodes_in_status(balancer);
  } else {
    membership_ = previous->membership_;
    health_ = previous->health_;
  }
}

bool Pool::observe(const nodes::Sighting& sighting) {
  const std::string& name = sighting.node.name;
  const bool match_changed = Dedication::observe(sighting);
  if (adopting_ && sighting.held) membership_.adopt(name);
  if (!sighting.held) membership_.note_released(name);
  if (!matched().contains(name)) {
    drop_candidate(name);
    return match_changed;
  }
  Candidate& candidate = candidates_[name];
  candidate.zone = sighting.labels.find(spread_by_).value_or("");
  candidate.marked = sighting.node.labels.contains(label_);
  health_[name].observe(sighting, candidate.marked);
  assess(name, sighting.now);
  return match_changed;
}

bool Pool::forget(const std::string& node) {
  membership_.note_deleted(node);
  drop_candidate(node);
  return Dedication::forget(node);
}

void Pool::assess(const std::string& node, api::Time now) {
  const Health& health = health_.at(node);
  candidates_.at(node).standing = health.standing(now, failover_after_);
  if (const auto due = health.next_change(now, failover_after_)) {
    timers_[node] = *due;
  } else {
    timers_.erase(node);
  }
  changed_ = true;
}

void Pool::drop_candidate(const std::string& node) {
  health_.erase(node);
  timers_.erase(node);
  if (candidates_.erase(node) > 0 || membership_.claims(node)) changed_ = true;
}

/// Members that lost their marks while no operator ran are still members, if there is room.
void Pool::adopt_from_status() {
  for (const std::string& name : std::exchange(in_status_, {})) {
    const auto candidate = candidates_.find(name);
    const bool fit = candidate != candidates_.end() && candidate->second.standing == Standing::Fit;
    if (fit && membership_.members().size() < replicas_) membership_.adopt(name);
  }
}

std::vector<std::string> Pool::decide(const nodes::Situation& situation) {
  std::vector<std::string> concerned;
  for (const auto& [name, due] : timers_) {
    if (due <= situation.now) concerned.push_back(name);
  }
  for (const std::string& name : concerned) assess(name, situation.now);
  if (std::exchange(node_count_, situation.node_count) != situation.node_count) changed_ = true;
  if (!std::exchange(changed_, false) || frozen_for_good()) return {};
  if (std::exchange(adopting_, false)) adopt_from_status();

  concerned.append_range(membership_.advance(candidates_));
  const std::vector<Move> moves =
      choose_moves(membership_.members(), candidates_, replicas_, situation.used_by_other);
  const std::size_t size = membership_.members().size() + std::ranges::count(moves, "", &Move::from) -
                           std::ranges::count(moves, "", &Move::to);
  if (!apply_limit(size, situation.node_count)) return concerned;
  concerned.append_range(membership_.apply(moves, candidates_));
  // A replacement may carry the label already, and then no change to it would follow.
  concerned.append_range(membership_.advance(candidates_));
  return concerned;
}

nodes::ClaimPtr Pool::claim_on(const std::string& node) const {
  return membership_.claims(node) ? claim() : nullptr;
}

std::optional<api::Time> Pool::next_decision() const {
  if (timers_.empty()) return std::nullopt;
  return std::ranges::min(std::views::values(timers_));
}

std::string Pool::motive(const std::string& node) const {
  const Failover* const failover = membership_.failover_of(node);
  if (failover == nullptr) return {};
  const std::string cause = describe(failover->cause, failover_after_);
  return failover->to == node ? std::format("replaces {}, {}", failover->from, cause)
                              : std::format("moved to {}, as this node was {}", failover->to, cause);
}

std::string Pool::tell(const Failover& failover) const {
  return std::format("{} replaces {}, {}", failover.to, failover.from,
                     describe(failover.cause, failover_after_));
}

std::optional<api::Verdict> Pool::shortfall() const {
  std::vector<std::string> unfit;
  bool only_flapping = membership_.members().size() == replicas_;
  for (const std::string& name : membership_.members()) {
    const Standing standing = candidates_.at(name).standing;
    if (standing != Standing::Fit) {
      unfit.push_back(std::format("{} is {}", name, describe(standing, failover_after_)));
    }
    only_flapping = only_flapping && standing <= Standing::Flapping;
  }
  const std::size_t fit = membership_.members().size() - unfit.size();
  if (fit == replicas_) return std::nullopt;
  if (matched().empty()) return Dedication::shortfall();
  return api::Verdict{
      false, "Degraded",
      std::format("the pool is degraded, with {} of {} nodes healthy{}. {}", fit, replicas_,
                  unfit.empty() ? "" : ": " + api::sample_of(unfit),
                  only_flapping
                      ? "A node is replaced if that lasts"
                      : "No other matching node is healthy; repair one, or label another to match")};
}

std::string Pool::explain(const std::string& node, const nodes::LabelView& labels) const {
  const auto candidate = candidates_.find(node);
  if (frozen() || candidate == candidates_.end()) return Dedication::explain(node, labels);
  const Standing standing = candidate->second.standing;
  const std::string health = describe(standing, failover_after_);
  if (membership_.members().contains(node)) {
    return std::format("one of {} chosen, {}{}", replicas_, health,
                       standing > Standing::Flapping ? "; it stays, as there is no healthy replacement" : "");
  }
  if (membership_.claims(node)) return health + "; it stays until its replacement is marked";
  if (standing != Standing::Fit) return "matches the selector, but is " + health;
  return std::format("a healthy spare: the pool has its {}", api::counted(replicas_, "node"));
}

std::shared_ptr<Dedication> make_source(const api::LoadBalancer& balancer,
                                        const api::AllowedNamespaces& allowed,
                                        const nodes::Source* previous) {
  if (balancer.invalid || !balancer.nodes.is_pool()) return std::make_shared<Dedication>(balancer, allowed);
  return std::make_shared<Pool>(balancer, allowed, dynamic_cast<const Pool*>(previous));
}

}  // namespace lbo::loadbalancer
