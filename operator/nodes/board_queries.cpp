// What the board tells of its last settlement. board.cpp keeps it up to date.

#include <algorithm>
#include <format>
#include <iterator>

#include "operator/nodes/board.hpp"

namespace lbo::nodes {

const Board::NodeRecord& Board::record_of(const std::string& node) const {
  static const NodeRecord none;
  const auto found = records_.find(node);
  return found == records_.end() ? none : found->second;
}

std::size_t Board::position_of(const NodeRecord& record, const Source& source) {
  const auto earlier = [&](const Placement& other) { return other.state->source->applies_before(source); };
  // At the start, sources place their claims in order.
  if (record.placements.empty() || earlier(record.placements.back())) return record.placements.size();
  return std::ranges::partition_point(record.placements, earlier) - record.placements.begin();
}

const Source* Board::find(std::string_view id) const {
  const auto found = sources_.find(id);
  return found == sources_.end() ? nullptr : found->second.source.get();
}

std::span<const SourceClaim> Board::claims_on(const std::string& node, const Source* before) const {
  const NodeRecord& record = record_of(node);
  return std::span(record.claims)
      .first(before == nullptr ? record.claims.size() : position_of(record, *before));
}

bool Board::was_applied(const std::string& node, std::string_view id) const {
  const NodeRecord& record = record_of(node);
  const auto found = std::ranges::find(record.claims, id, &SourceClaim::source);
  return found != record.claims.end() && record.placements[found - record.claims.begin()].was_applied;
}

bool Board::was_refused(const std::string& node, const std::string& id) const {
  const WriteProblems* const problems = record_of(node).problems.get();
  return problems != nullptr && problems->failures.contains(id) && problems->failures.at(id).refused;
}

bool Board::is_busy(std::string_view id) const {
  const auto found = sources_.find(id);
  return found != sources_.end() && !found->second.pending.empty();
}

Progress Board::progress(std::string_view id) const {
  Progress progress;
  const auto found = sources_.find(id);
  if (found == sources_.end()) return progress;
  const SourceState& state = found->second;
  progress.claimed.assign_range(state.claimed);
  progress.pending.assign_range(state.pending);

  NodeNames unmarked = state.pending;
  for (const std::string& name : state.failing) {
    const WriteProblems& problems = *record_of(name).problems;
    if (const auto failure = problems.failures.find(found->first); failure != problems.failures.end()) {
      unmarked.insert(name);
      progress.failed_writes.push_back(std::format("{} ({})", name, failure->second.message));
    } else if (const auto contest = std::ranges::find(problems.contests, id, &Contest::source);
               contest != problems.contests.end()) {
      progress.contested.push_back(std::format("{}, {}", name, contest->to_string()));
    }
  }

  for (const std::string& name : with_findings_) {
    if (!state.claimed.contains(name)) continue;
    const NodeRecord& record = record_of(name);
    if (record.ledger_unreadable) {
      progress.unreadable_ledgers.push_back(
          std::format("{} ({})", name, read_ledger(nodes_.find(name)->ledger)->error()));
      // A load balancer's marks need no ledger.
      if (state.source->mark().empty()) unmarked.insert(name);
    }
    if (const auto loss = std::ranges::find(record.losses, id, &Loss::loser); loss != record.losses.end()) {
      progress.conflicts.push_back(
          std::format("{} ({} sets {})", name, source_title(loss->winner), loss->what));
    }
  }
  progress.marked.reserve(progress.claimed.size());
  std::ranges::set_difference(progress.claimed, unmarked, std::back_inserter(progress.marked));
  return progress;
}

}  // namespace lbo::nodes
