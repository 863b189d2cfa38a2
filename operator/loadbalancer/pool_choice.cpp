#include "operator/loadbalancer/pool_choice.hpp"

#include <algorithm>
#include <tuple>

namespace lbo::loadbalancer {
namespace {

/// A pool's members while they are being chosen.
class Roster {
 public:
  Roster(const Candidates& candidates, boost::compat::function_ref<bool(const std::string&)> used_by_other)
      : candidates_(candidates), used_by_other_(used_by_other) {}

  [[nodiscard]] const nodes::NodeNames& members() const { return members_; }
  [[nodiscard]] bool is_unfit(const std::string& name) const {
    return candidates_.at(name).standing > Standing::Flapping;
  }

  void add(const std::string& name) {
    members_.insert(name);
    if (!is_unfit(name)) ++per_zone_[candidates_.at(name).zone];
  }

  void remove(const std::string& name) {
    members_.erase(name);
    if (!is_unfit(name)) --per_zone_[candidates_.at(name).zone];
  }

  [[nodiscard]] std::string worst_member() const {
    return std::ranges::max(members_, {}, [&](const std::string& name) {
      const Candidate& member = candidates_.at(name);
      return std::tuple_cat(std::tuple(member.standing, !member.marked),
                            rank(name, member, used_by_other_(name)));
    });
  }

  /// A node whose write was once refused is the last resort, but not for another such: they would take turns
  /// for ever.
  [[nodiscard]] std::optional<std::string> best_spare(Standing replaced = Standing::Deleted) const {
    auto spare = best_with(Standing::Fit);
    return spare || replaced == Standing::WriteRefused ? spare : best_with(Standing::WriteRefused);
  }

 private:
  /// Lower is better. A node with no zone might be in anyone's, so a known one goes first.
  using Rank = std::tuple<int, bool, bool, std::string_view>;

  [[nodiscard]] std::optional<std::string> best_with(Standing standing) const {
    std::optional<Rank> best;
    for (const auto& [name, candidate] : candidates_) {
      if (candidate.standing != standing || members_.contains(name)) continue;
      // Asking whether a node is used costs most, so ask only about those that could win.
      if (best && rank(name, candidate, false) > *best) continue;
      const Rank ranked = rank(name, candidate, used_by_other_(name));
      best = std::min(ranked, best.value_or(ranked));
    }
    return best.transform([](const Rank& ranked) { return std::string(std::get<std::string_view>(ranked)); });
  }

  [[nodiscard]] Rank rank(const std::string& name, const Candidate& candidate, bool used) const {
    const auto crowd = per_zone_.find(candidate.zone);
    return {crowd == per_zone_.end() ? 0 : crowd->second, used, candidate.zone.empty(), name};
  }

  const Candidates& candidates_;
  boost::compat::function_ref<bool(const std::string&)> used_by_other_;
  nodes::NodeNames members_;
  /// Unfit members do not count: they serve no zone.
  std::map<std::string, int> per_zone_;
};

}  // namespace

std::vector<Move> choose_moves(const nodes::NodeNames& members, const Candidates& candidates,
                               std::size_t replicas,
                               boost::compat::function_ref<bool(const std::string&)> used_by_other) {
  Roster roster(candidates, used_by_other);
  std::vector<Move> moves;
  for (const std::string& name : members) {
    if (candidates.contains(name)) {
      roster.add(name);
    } else {
      moves.push_back({.from = name});
    }
  }
  while (roster.members().size() > replicas) {
    moves.push_back({.from = roster.worst_member()});
    roster.remove(moves.back().from);
  }
  // Newcomers first take the places of those that left.
  for (std::size_t place = 0; roster.members().size() < replicas; ++place) {
    const auto spare = roster.best_spare();
    if (!spare) return moves;
    if (place == moves.size()) moves.emplace_back();
    moves[place].to = *spare;
    roster.add(*spare);
  }
  for (const std::string& name : members) {
    if (!roster.members().contains(name) || !roster.is_unfit(name)) continue;
    const auto spare = roster.best_spare(candidates.at(name).standing);
    if (!spare) continue;
    moves.push_back({name, *spare});
    roster.remove(name);
    roster.add(*spare);
  }
  return moves;
}

}  // namespace lbo::loadbalancer
