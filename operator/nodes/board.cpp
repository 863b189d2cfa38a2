#include "operator/nodes/board.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <ranges>
#include <utility>

namespace lbo::nodes {
namespace {

/// Calls `visit` with each key that is in one of two ordered maps only, or has different values in them.
void for_each_difference(const auto& a, const auto& b, const auto& visit) {
  auto left = a.begin();
  auto right = b.begin();
  while (left != a.end() && right != b.end()) {
    const auto& [left_key, left_value] = *left;
    const auto& [right_key, right_value] = *right;
    if (left_key == right_key) {
      if (left_value != right_value) visit(left_key);
      ++left;
      ++right;
    } else if (left_key < right_key) {
      visit(left_key);
      ++left;
    } else {
      visit(right_key);
      ++right;
    }
  }
  for (const auto& [key, value] : std::ranges::subrange(left, a.end())) visit(key);
  for (const auto& [key, value] : std::ranges::subrange(right, b.end())) visit(key);
}

std::vector<std::string> sorted_holders(const api::Node& node) {
  std::vector<std::string> holders = holders_of(node);
  std::ranges::sort(holders);
  return holders;
}

bool in_scope(const Source& source, const std::string& node) {
  return source.scope() == nullptr || source.scope()->contains(node);
}

}  // namespace

void Board::put(std::shared_ptr<Source> source) {
  const std::string id = source->id();
  if (const Source* old = find(id);
      old != nullptr && (old->applies_before(*source) || source->applies_before(*old))) {
    drop(id);
  }
  const auto [position, is_first] = sources_.try_emplace(id);
  SourceState& state = position->second;
  if (!is_first) retire(state);
  state.id = position->first;
  state.source = std::move(source);
  state.is_new = true;
  index(state);
  to_evaluate_.insert(&state);
}

void Board::drop(const std::string& id) {
  const auto found = sources_.find(id);
  if (found == sources_.end()) return;
  SourceState& state = found->second;
  while (!state.claimed.empty()) set_claim(state, std::string(*state.claimed.rbegin()), nullptr);
  retire(state);
  to_evaluate_.erase(&state);
  touched_.erase(&state);
  sources_.erase(found);
}

void Board::index(SourceState& state) {
  if (!state.source->mark().empty()) by_mark_[state.source->mark()] = &state;
  for (const std::string& key : state.source->keys_read()) readers_[key].insert(&state);
}

/// For a source that is replaced or dropped.
void Board::retire(SourceState& state) {
  if (evaluation_ && evaluation_->state == &state) evaluation_.reset();
  by_mark_.erase(state.source->mark());
  for (const std::string& key : state.source->keys_read()) {
    std::set<SourceState*>& readers = readers_[key];
    readers.erase(&state);
    if (readers.empty()) readers_.erase(key);
  }
}

void Board::node_changed(const std::string& name) {
  for (SourceState& state : std::views::values(sources_)) {
    // A limit is a share of all nodes, so even a source that cannot want this one is evaluated.
    to_evaluate_.insert(&state);
    if (in_scope(*state.source, name) || state.claimed.contains(name)) show_later(state, name);
  }
  if (const auto node = nodes_.find(name)) {
    for (const std::string& holder : holders_of(*node)) show_to_holder(holder, name);
  }
  check(name);
}

void Board::node_changed(const api::Node& before, const api::Node& after) {
  const std::string& name = after.name;
  if (before.rancher_labels != after.rancher_labels) return node_changed(name);
  bool marks_changed = before.taints != after.taints;
  if (marks_changed || before.annotations != after.annotations || before.ledger != after.ledger) check(name);
  for_each_difference(before.labels, after.labels, [&](const kube::Symbol& key) {
    marks_changed = marks_changed || api::is_reserved(key.view());
    if (api::is_reserved(key.view()) || is_claimed(key.view())) check(name);
    show_to_readers(key.view(), name, nullptr);
  });
  if (before.ledger != after.ledger) {
    const Ledger none;
    const auto old_ledger = read_ledger(before.ledger);
    const auto new_ledger = read_ledger(after.ledger);
    const Ledger& was = *old_ledger ? **old_ledger : none;
    const Ledger& is = *new_ledger ? **new_ledger : none;
    const auto reread = [&](const std::string& key) { show_to_readers(key, name, nullptr); };
    for_each_difference(was.label_owners, is.label_owners, reread);
    for_each_difference(was.originals.labels, is.originals.labels, reread);
  } else if (!marks_changed) {
    return;
  }
  std::vector<std::string> holders;
  std::ranges::set_symmetric_difference(sorted_holders(before), sorted_holders(after),
                                        std::back_inserter(holders));
  for (const std::string& holder : holders) show_to_holder(holder, name);
}

void Board::node_deleted(const std::string& name) {
  NodeRecord& record = records_[name];
  record.problems.reset();
  relist(name, record, {});
  records_.erase(name);
  with_findings_.erase(name);
  if (evaluation_) evaluation_->deleted.insert(name);
  for (SourceState& state : std::views::values(sources_)) {
    const bool concerned = state.source->forget(name);
    if (state.claimed.erase(name) > 0 || concerned) touched_.insert(&state);
    to_evaluate_.insert(&state);
  }
}

void Board::write_failed(const std::string& name, const std::vector<std::string>& sources,
                         const WriteFailure& failure) {
  if (!nodes_.find(name)) return;
  for (const std::string& id : sources) problems_on(name).failures[id] = failure;
}

void Board::set_contests(const std::string& name, std::vector<Contest> contests) {
  if (nodes_.find(name)) problems_on(name).contests = std::move(contests);
}

/// For changing the problems: the node is planned again, and the sources that list it get a new status.
Board::WriteProblems& Board::problems_on(const std::string& name) {
  NodeRecord& record = records_[name];
  if (!record.problems) record.problems = std::make_unique<WriteProblems>();
  to_plan_.try_emplace(name, false);
  for (const std::string& id : record.listed_by) {
    if (const auto found = sources_.find(id); found != sources_.end()) touched_.insert(&found->second);
  }
  return *record.problems;
}

void Board::show_later(SourceState& state, const std::string& name) {
  if (state.is_new) return;
  state.to_show.insert(name);
  to_evaluate_.insert(&state);
}

void Board::show_to_readers(std::string_view key, const std::string& name, const Source* after) {
  const auto readers = readers_.find(key);
  if (readers == readers_.end()) return;
  for (SourceState* state : readers->second) {
    if (state->is_new || (after != nullptr && !after->applies_before(*state->source))) continue;
    if (in_scope(*state->source, name)) show_later(*state, name);
  }
}

void Board::show_to_holder(const std::string& holder, const std::string& name) {
  if (const auto by_id = sources_.find(holder); by_id != sources_.end()) show_later(by_id->second, name);
  if (const auto by_mark = by_mark_.find(holder); by_mark != by_mark_.end())
    show_later(*by_mark->second, name);
}

std::optional<Board::Settlement> Board::settle_some(std::size_t budget) {
  for (std::size_t work = 0; work < budget;) {
    if (evaluation_) {
      work += 1 + evaluate(budget - work);
    } else if (!to_evaluate_.empty()) {
      begin_evaluation(*to_evaluate_.extract(to_evaluate_.begin()).value());
    } else if (!to_plan_.empty()) {
      auto entry = to_plan_.extract(to_plan_.begin());
      const auto node = nodes_.find(entry.key());
      if (!node) continue;
      work += 1 + 2 * node->labels.size();
      if (review(*node) && entry.mapped()) to_write_.push_back(std::move(entry.key()));
    } else {
      Settlement settlement{.nodes = std::exchange(to_write_, {})};
      for (const SourceState* state : std::exchange(touched_, {}))
        settlement.sources.push_back(state->source);
      return settlement;
    }
  }
  // The caller goes by `has_changes`, which must hold until the settlement has been handed over.
  if (!has_changes()) return Settlement{.nodes = std::exchange(to_write_, {})};
  return std::nullopt;
}

Board::Settlement Board::settle() {
  while (true) {
    if (auto settlement = settle_some()) return std::move(*settlement);
  }
}

bool Board::is_claimed(std::string_view key) const {
  return claimed_keys_.contains(std::hash<std::string_view>()(key));
}

void Board::set_claim(SourceState& state, const std::string& name, const ClaimPtr& claim) {
  const std::size_t claimed_before = state.claimed.size();
  if (claim) {
    // Nodes come in the order of their names.
    state.claimed.insert(state.claimed.end(), name);
  } else {
    state.claimed.erase(name);
  }
  const bool had_claim = (state.claimed.size() == claimed_before) == (claim != nullptr);
  if (!claim && !had_claim) return;
  NodeRecord& record = records_[name];
  const auto at = static_cast<std::ptrdiff_t>(position_of(record, *state.source));
  if (!had_claim) {
    record.placements.insert(record.placements.begin() + at, {&state});
    record.claims.insert(record.claims.begin() + at, {state.id});
  }
  const ClaimPtr old = std::exchange(record.placements[at].claim, claim);
  record.claims[at].claim = claim.get();
  if (old && claim && (old == claim || *old == *claim)) return;
  record.placements[at].was_applied = false;
  if (!claim) {
    record.placements.erase(record.placements.begin() + at);
    record.claims.erase(record.claims.begin() + at);
  }
  for (const Claim* changed : {old.get(), claim.get()}) {
    if (changed != nullptr) claim_changed(*state.source, name, *changed);
  }
  if (touched_.empty() || *touched_.rbegin() != &state) touched_.insert(&state);
  if (!std::exchange(record.awaits_review, true)) check(name);
}

/// Later sources select on this one's labels.
void Board::claim_changed(const Source& source, const std::string& name, const Claim& claim) {
  const auto concerns = [&](std::string_view key) {
    claimed_keys_.insert(std::hash<std::string_view>()(key));
    show_to_readers(key, name, &source);
  };
  for (const auto& [key, value] : claim.labels) concerns(key.view());
  std::ranges::for_each(claim.kept_labels, concerns);
  std::ranges::for_each(claim.adopted_labels, concerns);
  const auto node = claim.frozen ? nodes_.find(name) : nullptr;
  if (!node) return;
  for (const auto& [key, value] : node->labels) {
    if (source.mark().empty() || api::is_reserved(key.view())) concerns(key.view());
  }
}

/// Updates each source's progress on the node, and returns whether the node needs a write or a report.
bool Board::review(const api::Node& node) {
  Plan planned = plan_for(node);
  const bool unreadable = planned.unreadable_ledger.has_value();
  if (planned.empty() && !records_.contains(node.name)) return unreadable;

  NodeRecord& record = records_[node.name];
  record.awaits_review = false;
  const bool report_changed = record.losses != planned.losses || record.ledger_unreadable || unreadable;
  record.losses = std::move(planned.losses);
  record.ledger_unreadable = unreadable;
  if (unreadable || !record.losses.empty()) {
    with_findings_.insert(node.name);
  } else {
    with_findings_.erase(node.name);
  }
  for (Placement& placement : record.placements) {
    if (report_changed) touched_.insert(placement.state);
    if (!std::ranges::binary_search(planned.sources, placement.state->source->id()))
      placement.was_applied = true;
  }
  if (record.problems) {
    std::erase_if(record.problems->failures, [&](const auto& failure) {
      return !std::ranges::binary_search(planned.sources, failure.first);
    });
    if (record.problems->failures.empty() && record.problems->contests.empty()) record.problems.reset();
  }
  relist(node.name, record, planned.sources);
  if (planned.empty() && record.placements.empty() && !record.problems) records_.erase(node.name);
  return !planned.empty() || unreadable;
}

/// Updates each source's sets of pending and failing nodes for this node.
void Board::relist(const std::string& name, NodeRecord& record, const std::vector<std::string>& planned) {
  std::set<std::string> failing;
  if (record.problems) {
    failing.insert_range(std::views::keys(record.problems->failures));
    for (const Contest& contest : record.problems->contests) failing.insert(contest.source);
  }
  const auto file = [&](const std::string& id) {
    const auto found = sources_.find(id);
    if (found == sources_.end()) return;
    SourceState& state = found->second;
    const auto list = [&](NodeNames& names, bool listed) {
      if (listed ? names.insert(name).second : names.erase(name) > 0) touched_.insert(&state);
    };
    list(state.failing, failing.contains(id));
    list(state.pending, !failing.contains(id) && std::ranges::binary_search(planned, id));
  };
  std::ranges::for_each(record.listed_by, file);
  record.listed_by = std::vector(planned);
  record.listed_by.append_range(failing);
  std::ranges::for_each(record.listed_by, file);
}

}  // namespace lbo::nodes
