#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/compat/function_ref.hpp>

#include "operator/nodes/source.hpp"

namespace lbo::loadbalancer {

/// How a node stands with a pool, from best to worst.
enum class Standing {
  Fit,
  /// Not Ready, but not yet for `failoverAfter`: it is neither chosen nor replaced.
  Flapping,
  NotReady,
  Cordoned,
  Excluded,
  /// The API server refused to mark it.
  WriteRefused,
  NoLongerMatches,
  Deleted,
};

struct Candidate {
  Standing standing = Standing::Fit;
  /// Its value for `spreadBy`.
  std::string zone;
  /// Carries the pool's label.
  bool marked = false;
};

/// The nodes that match a pool's selector.
using Candidates = std::map<std::string, Candidate, std::less<>>;

/// One change of membership: a node leaves, joins, or takes another's place.
struct Move {
  std::string from;
  std::string to;

  friend bool operator==(const Move&, const Move&) = default;
};

/// The fewest moves that bring a pool to `replicas` fit members, as far as there are fit candidates. An
/// unfit member leaves only for a replacement; one that is no candidate leaves in any case.
///
/// A new member comes from the zone with the fewest members, then is one that no other load balancer
/// uses, then has the first name.
[[nodiscard]] std::vector<Move> choose_moves(
    const nodes::NodeNames& members, const Candidates& candidates, std::size_t replicas,
    boost::compat::function_ref<bool(const std::string&)> used_by_other);

}  // namespace lbo::loadbalancer
