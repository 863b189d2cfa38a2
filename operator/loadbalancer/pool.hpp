#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "operator/loadbalancer/candidate.hpp"
#include "operator/loadbalancer/pool_state.hpp"

namespace lbo::loadbalancer {

/// How long the first replacement may take to serve. Each further one gets twice as long, up to
/// `kLongestTrial`.
inline constexpr std::chrono::minutes kFirstTrial{5};
inline constexpr std::chrono::minutes kLongestTrial{60};
/// The first trial of a replacement whose agent says that it cannot hold what another member can.
inline constexpr std::chrono::seconds kFirstTrialOfUnable{1};
/// How long a node is the last resort after a refused write, and after it did not serve.
inline constexpr std::chrono::minutes kRefusalMemory{5};
inline constexpr std::chrono::minutes kNotServingMemory{120};

struct PoolSpec {
  std::size_t replicas = 0;
  std::chrono::nanoseconds failover_after{};
  std::optional<std::chrono::nanoseconds> rebalance_after;
  /// A proxy or an agent of ours runs on the members, and tells when they serve.
  bool checks_members = false;
  /// If not, no node is blamed for not serving.
  bool can_serve = false;
};

struct PoolStep {
  PoolState state;
  /// The handovers whose old member this step released.
  std::vector<Handover> completed;
  /// The nodes of the moves that a timer caused. A cache that has stopped following the server looks just
  /// like a node that stays down, so these are read from the server before the step counts.
  nodes::NodeNames to_confirm;
  /// When to step again although nothing changes.
  std::optional<kube::Time> next_step;
  /// A change to a node that is no member could alter the result.
  bool wants_spares = false;
};

/// The fewest moves that bring a pool to `replicas` fit members, without ever releasing one that serves
/// before its replacement does. Stepping again from the result, with nothing else changed, changes nothing.
[[nodiscard]] PoolStep next_members(const PoolSpec& spec, const Candidates& candidates, PoolState state,
                                    kube::Time now);

}  // namespace lbo::loadbalancer
