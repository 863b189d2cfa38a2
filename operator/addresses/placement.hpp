#pragma once

#include <cstddef>

#include "operator/addresses/grouping.hpp"

namespace lbo::addresses {

/// A packet of no known connection visits each peer of its group, so a group has few candidates.
inline constexpr std::size_t kCandidates = 4;
inline constexpr std::size_t kActiveActiveCandidates = 16;

/// Sets the group's holders from the agents' reports.
void observe_holders(Group& group, bool bgp, const Cluster& cluster, kube::Time now);

/// Ends a move that is done, or can no longer be.
void finish_move(Group& group, const Roster& roster);

/// Gives each group its candidates. A former one stays as `Released` in `generation` until it has drained.
void choose_peers(Grouping& grouping, const Roster& roster, std::int64_t generation);

}  // namespace lbo::addresses
