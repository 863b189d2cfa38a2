// How the board brings one source's claims up to date, a few nodes at a time.

#include <algorithm>
#include <ranges>
#include <utility>

#include "operator/nodes/board.hpp"

namespace lbo::nodes {
namespace {

/// Asks a set about names that mostly come in its own order, which takes one comparison where a search takes
/// many.
class SortedLookup {
 public:
  explicit SortedLookup(const NodeNames& names) : names_(names), next_(names.begin()) {}

  bool contains(const std::string& name) {
    if (next_ == names_.end() || *next_ != name) next_ = names_.lower_bound(name);
    if (next_ == names_.end() || *next_ != name) return false;
    ++next_;
    return true;
  }

 private:
  const NodeNames& names_;
  NodeNames::const_iterator next_;
};

/// The nodes whose ledgers or marks name a source. Valid until the cache changes.
class HeldNodes {
 public:
  HeldNodes(const informer::Indexer<api::Node>& nodes, const Source& source)
      : by_id_(nodes.keys_by(kHolderIndex, source.id())),
        by_mark_(nodes.keys_by(kHolderIndex, source.mark())) {}

  bool contains(const std::string& name) { return by_id_.contains(name) || by_mark_.contains(name); }

 private:
  SortedLookup by_id_;
  SortedLookup by_mark_;
};

}  // namespace

void Board::begin_evaluation(SourceState& state) {
  const bool is_new = std::exchange(state.is_new, false);
  evaluation_ = Evaluation{
      .state = &state, .is_new = is_new, .nodes = is_new ? all_nodes_of(state) : nodes_named(state.to_show)};
  state.to_show.clear();
  if (is_new) touched_.insert(&state);
}

/// Goes on for at most that many nodes, and returns how many it took.
std::size_t Board::evaluate(std::size_t most) {
  Evaluation& open = *evaluation_;
  const auto batch = std::span(open.nodes).subspan(open.next, std::min(most, open.nodes.size() - open.next));
  open.next += batch.size();
  if (open.all_shown) {
    place_claims(open, batch);
    if (open.next == open.nodes.size()) evaluation_.reset();
  } else {
    show(open, batch);
    if (open.next == open.nodes.size()) finish_showing(open);
  }
  return batch.size();
}

void Board::show(const Evaluation& open, std::span<const NodePtr> batch) {
  Source& source = *open.state->source;
  HeldNodes held(nodes_, source);
  // Most selectors read only labels that no source sets, and need not search the earlier claims for them.
  const bool reads_claims =
      source.keys_read().empty() ||
      std::ranges::any_of(source.keys_read(), [&](const auto& key) { return is_claimed(key); });
  bool touched = false;
  for (const NodePtr& node : batch) {
    if (open.deleted.contains(node->name)) continue;
    const LabelView labels(*node,
                           reads_claims ? claims_on(node->name, &source) : std::span<const SourceClaim>());
    touched = source.observe({*node, labels, held.contains(node->name)}) || touched;
  }
  if (touched) touched_.insert(open.state);
}

void Board::finish_showing(Evaluation& open) {
  Source& source = *open.state->source;
  const std::optional<api::Verdict> was_frozen = source.frozen();
  const std::vector<std::string> others = source.finish_batch(nodes_.size());
  if (!others.empty() || was_frozen != source.frozen()) touched_.insert(open.state);
  if (was_frozen.has_value() != source.frozen().has_value()) open.nodes = all_nodes_of(*open.state);
  open.nodes.append_range(nodes_named({others.begin(), others.end()}));
  open.next = 0;
  open.all_shown = true;
}

void Board::place_claims(const Evaluation& open, std::span<const NodePtr> batch) {
  const Source& source = *open.state->source;
  HeldNodes held(nodes_, source);
  for (const NodePtr& node : batch) {
    const std::string& name = node->name;
    if (open.deleted.contains(name)) continue;
    const ClaimPtr claim = !source.frozen()      ? source.claim_on(name)
                           : held.contains(name) ? source.frozen_claim()
                                                 : nullptr;
    // A release that began before the source was put on the board counts towards the source's progress.
    if (!claim && open.is_new && held.contains(name)) check(name);
    set_claim(*open.state, name, claim);
  }
}

std::vector<Board::NodePtr> Board::nodes_named(const NodeNames& names) const {
  std::vector<NodePtr> found;
  for (const std::string& name : names) {
    if (auto node = nodes_.find(name)) found.push_back(std::move(node));
  }
  return found;
}

std::vector<Board::NodePtr> Board::all_nodes_of(const SourceState& state) const {
  const NodeNames* const scope = state.source->scope();
  if (scope == nullptr) return {std::from_range, nodes_.all()};
  NodeNames names = held_by(nodes_, *state.source);
  names.insert_range(*scope);
  names.insert_range(state.claimed);
  return nodes_named(names);
}

}  // namespace lbo::nodes
