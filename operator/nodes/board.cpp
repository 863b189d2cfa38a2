#include "operator/nodes/board.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace lbo::nodes {

void Board::put(std::shared_ptr<Source> source) {
  const std::string id = source->id();
  if (const Source* old = find(id);
      old != nullptr && (old->applies_before(*source) || source->applies_before(*old))) {
    drop(id);
  }
  const auto [position, is_first] = seats_.try_emplace(id);
  Seat& seat = position->second;
  seat.source = std::move(source);
  seat.is_new = true;
  sources_changed_ = true;
  if (!is_first) return;
  const auto later = [&](const Seat* other) { return seat.source->applies_before(*other->source); };
  order_.insert(std::ranges::find_if(order_, later), &seat);
  for (const std::string& name : held_by(nodes_, *seat.source)) node_changed(name);
}

void Board::drop(const std::string& id) {
  const auto found = seats_.find(id);
  if (found == seats_.end()) return;
  Seat& seat = found->second;
  for (const std::string& name : NodeNames(seat.claimed)) set_claim(seat, name, nullptr);
  std::erase(order_, &seat);
  seats_.erase(found);
}

void Board::node_deleted(const std::string& name) {
  set_pending(name, records_[name], {});
  records_.erase(name);
  for (Seat* seat : order_) {
    const bool concerned = seat->source->forget(name);
    if (seat->claimed.erase(name) > 0 || concerned) seat->touched = true;
  }
  sources_changed_ = true;
}

void Board::write_failed(const std::string& name, WriteFailure failure) {
  if (!nodes_.find(name)) return;
  records_[name].failure = std::make_unique<WriteFailure>(std::move(failure));
  dirty_.try_emplace(name, false);
}

Board::Settlement Board::settle(api::Time now) {
  for (Seat* seat : order_) consult(*seat, now);
  Settlement settlement;
  for (const auto& [name, worth_a_try] : std::exchange(dirty_, {})) {
    if (review(name) && worth_a_try) settlement.nodes.push_back(name);
  }
  for (Seat* seat : order_) {
    if (std::exchange(seat->touched, false)) settlement.sources.push_back(seat->source);
  }
  sources_changed_ = false;
  return settlement;
}

/// Brings one source's claims up to date. The nodes on which they change become dirty for later sources.
void Board::consult(Seat& seat, api::Time now) {
  Source& source = *seat.source;
  const bool is_new = std::exchange(seat.is_new, false);
  std::vector<std::string> names = is_new ? all_nodes_of(seat) : changed_nodes_of(seat);
  for (const std::string& name : names) {
    if (show(source, name, now)) seat.touched = true;
  }

  const std::optional<api::Verdict> was_frozen = source.frozen();
  const auto used = [&](const std::string& node) { return used_by_other(source, node); };
  const std::vector<std::string> decided = source.decide({now, nodes_.size(), used});
  if (is_new || !decided.empty() || was_frozen != source.frozen()) seat.touched = true;
  if (was_frozen.has_value() != source.frozen().has_value()) names = all_nodes_of(seat);

  for (const std::string& name : names) place(seat, name);
  for (const std::string& name : decided) place(seat, name);
}

std::vector<std::string> Board::all_nodes_of(const Seat& seat) const {
  const NodeNames* const scope = seat.source->scope();
  if (scope == nullptr) return {std::from_range, nodes_.all() | std::views::transform(&api::Node::name)};
  NodeNames names = held_by(nodes_, *seat.source);
  names.insert_range(*scope);
  names.insert_range(seat.claimed);
  return {std::from_range, names};
}

std::vector<std::string> Board::changed_nodes_of(const Seat& seat) const {
  const NodeNames* const scope = seat.source->scope();
  std::vector<std::string> names;
  for (const std::string& name : std::views::keys(dirty_)) {
    if (scope == nullptr || seat.source->frozen() || scope->contains(name)) names.push_back(name);
  }
  return names;
}

bool Board::show(Source& source, const std::string& name, api::Time now) const {
  const auto node = nodes_.find(name);
  if (!node) return false;
  const auto ledger = read_ledger(node->ledger);
  const std::vector<SourceClaim> earlier = claims_on(name, &source);
  const WriteFailure* const failure = record_of(name).failure.get();
  return source.observe({.node = *node,
                         .labels = LabelView(*node, *ledger, earlier),
                         .held = holds(nodes_, source, name),
                         .refuses_writes = failure != nullptr && failure->refused,
                         .now = now});
}

void Board::place(Seat& seat, const std::string& name) {
  const Source& source = *seat.source;
  ClaimPtr claim;
  if (!source.frozen()) {
    claim = source.claim_on(name);
  } else if (holds(nodes_, source, name)) {
    claim = source.frozen_claim();
  }
  set_claim(seat, name, claim && nodes_.find(name) ? std::move(claim) : nullptr);
}

void Board::set_claim(Seat& seat, const std::string& name, ClaimPtr claim) {
  if (!claim && seat.claimed.erase(name) == 0) return;
  std::vector<Placement>& placements = records_[name].placements;
  const auto at = std::ranges::find_if(
      placements, [&](const Placement& other) { return !other.seat->source->applies_before(*seat.source); });
  if (!claim) {
    placements.erase(at);
  } else if (seat.claimed.insert(name).second) {
    placements.insert(at, {&seat, std::move(claim)});
  } else {
    const bool same = *at->claim == *claim;
    at->claim = std::move(claim);
    if (same) return;
    at->had_landed = false;
  }
  seat.touched = true;
  node_changed(name);
}

/// Notes where the node stands for each source, and says whether it needs a worker.
bool Board::review(const std::string& name) {
  const auto node = nodes_.find(name);
  if (!node) return false;
  Plan planned = plan_for(*node);
  if (planned.empty() && !records_.contains(name)) return planned.unreadable_ledger.has_value();

  Record& record = records_[name];
  if (planned.empty()) record.failure.reset();
  record.losses = std::move(planned.losses);
  for (Placement& placement : record.placements) {
    placement.seat->touched = true;
    if (!std::ranges::contains(planned.sources, placement.seat->source->id())) placement.had_landed = true;
  }
  set_pending(name, record, std::move(planned.sources));
  if (planned.empty() && record.placements.empty()) records_.erase(name);
  return !planned.empty() || planned.unreadable_ledger;
}

void Board::set_pending(const std::string& name, Record& record, std::vector<std::string> sources) {
  const auto for_each_seat = [&](const auto& change) {
    for (const std::string& id : record.pending_sources) {
      const auto found = seats_.find(id);
      if (found == seats_.end()) continue;
      change(found->second);
      found->second.touched = true;
    }
  };
  for_each_seat([&](Seat& seat) {
    seat.pending.erase(name);
    seat.failed.erase(name);
  });
  record.pending_sources = std::move(sources);
  for_each_seat([&](Seat& seat) { (record.failure ? seat.failed : seat.pending).insert(name); });
}

bool Board::used_by_other(const Source& source, const std::string& name) const {
  const auto is_other = [&](std::string_view mark) { return !mark.empty() && mark != source.mark(); };
  for (const Placement& placement : record_of(name).placements) {
    if (is_other(placement.seat->source->mark())) return true;
  }
  // Later load balancers have not been consulted yet: go by their labels, and by what they are bound to do.
  const auto node = nodes_.find(name);
  for (const auto& [key, value] : node->labels) {
    if (is_other(api::mark_in(key.view()))) return true;
  }
  const auto ledger = read_ledger(node->ledger);
  const std::vector<SourceClaim> earlier = claims_on(name, &source);
  return std::ranges::any_of(order_, [&](const Seat* seat) {
    return source.applies_before(*seat->source) &&
           seat->source->is_bound_to_take(name, LabelView(*node, *ledger, earlier));
  });
}

const Board::Record& Board::record_of(const std::string& node) const {
  static const Record none;
  const auto found = records_.find(node);
  return found == records_.end() ? none : found->second;
}

std::optional<api::Time> Board::next_decision() const {
  std::optional<api::Time> soonest;
  for (const Seat* seat : order_) {
    if (const auto due = seat->source->next_decision()) soonest = std::min(*due, soonest.value_or(*due));
  }
  return soonest;
}

const Source* Board::find(std::string_view id) const {
  const auto found = seats_.find(id);
  return found == seats_.end() ? nullptr : found->second.source.get();
}

std::vector<SourceClaim> Board::claims_on(const std::string& node, const Source* before) const {
  std::vector<SourceClaim> claims;
  for (const Placement& placement : record_of(node).placements) {
    const Source& source = *placement.seat->source;
    if (before == nullptr || source.applies_before(*before)) {
      claims.push_back({source.id(), placement.claim.get()});
    }
  }
  return claims;
}

bool Board::had_landed(const std::string& node, std::string_view id) const {
  return std::ranges::any_of(record_of(node).placements, [&](const Placement& placement) {
    return placement.had_landed && placement.seat->source->id() == id;
  });
}

bool Board::is_busy(std::string_view id) const {
  const auto found = seats_.find(id);
  return found != seats_.end() && !found->second.pending.empty();
}

Progress Board::progress(std::string_view id) const {
  Progress progress;
  const auto found = seats_.find(id);
  if (found == seats_.end()) return progress;
  const Seat& seat = found->second;
  progress.pending.assign_range(seat.pending);
  for (const std::string& name : seat.failed) {
    progress.failed_writes.push_back(std::format("{} ({})", name, record_of(name).failure->message));
  }
  for (const std::string& name : seat.claimed) {
    const auto ledger = read_ledger(nodes_.find(name)->ledger);
    if (!*ledger) progress.unreadable_ledgers.push_back(std::format("{} ({})", name, ledger->error()));
    // A load balancer's marks need no ledger.
    const bool can_land = *ledger || !seat.source->mark().empty();
    if (can_land && !seat.pending.contains(name) && !seat.failed.contains(name)) {
      progress.marked.push_back(name);
    }

    const std::vector<Loss>& losses = record_of(name).losses;
    if (const auto loss = std::ranges::find(losses, id, &Loss::loser); loss != losses.end()) {
      progress.conflicts.push_back(
          std::format("{} ({} sets {})", name, source_title(loss->winner), loss->what));
    }
  }
  return progress;
}

}  // namespace lbo::nodes
