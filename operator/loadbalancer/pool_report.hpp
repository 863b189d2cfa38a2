#pragma once

#include <optional>
#include <string>

#include "operator/api/load_balancer.hpp"
#include "operator/loadbalancer/candidate.hpp"
#include "operator/loadbalancer/pool_state.hpp"

/// A pool's state in words.
namespace lbo::loadbalancer {

/// `not Ready for 30s`, or `in a crowded zone`.
[[nodiscard]] std::string cause_of(const Handover& handover, const api::DedicatedNodes& spec);
/// Degraded or NoMatchingNodes; nothing if the pool has `replicas` fit members.
[[nodiscard]] std::optional<api::Verdict> pool_shortfall(const api::DedicatedNodes& spec,
                                                         const PoolState& state,
                                                         const Candidates& candidates);
/// Why the pool has or does not have a node that is a member or that its selector matches.
[[nodiscard]] std::string explain_candidate(const api::DedicatedNodes& spec, const PoolState& state,
                                            const Candidate& node);

}  // namespace lbo::loadbalancer
