#pragma once

#include <chrono>
#include <vector>

#include "operator/addresses/grant.hpp"

namespace lbo::addresses {

/// Addresses go back to a member that has had them before only once all has been steady for this long.
inline constexpr std::chrono::seconds kSteadyAfter{30};

struct Moment {
  kube::Time now;
  /// The members' health has not changed for `kSteadyAfter`.
  bool steady = false;
};

/// The orders of a load balancer that `needs_agents`. They equal those in force if nothing is to change, and
/// otherwise have the next generation.
[[nodiscard]] Orders next_orders(const api::LoadBalancer& balancer, const std::vector<Grant>& vips,
                                 const Pool& pool, const Cluster& cluster, Moment moment);

/// Changes whenever a member or its proxy or agent comes, goes, fails or recovers.
[[nodiscard]] std::size_t health_digest(const Pool& pool, const Cluster& cluster);

}  // namespace lbo::addresses
