#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "operator/loadbalancer/node_health.hpp"

namespace lbo::loadbalancer {

/// A node as one pool sees it.
struct Candidate {
  std::string name;
  /// Never `NotServing` or `CannotHold`, which take the pool's own memory to tell.
  NodeHealth health = NodeHealth::Fit;
  std::string detail;
  /// Its value for `spreadBy`.
  std::string zone;
  /// Carries the pool's label.
  bool marked = false;
  /// These two are as in `MemberHealth`.
  bool serving = false;
  bool in_use = false;
  /// Why its agent keeps it from serving; empty if it does not.
  std::string agent_fault;
  /// The agent has failed or said no, as opposed to not having answered yet.
  bool cannot_hold = false;
  /// Another load balancer uses it.
  bool shared = false;
  bool discouraged = false;
  /// While it is not Ready, when that calls for a replacement.
  std::optional<kube::Time> fails_at;
  std::optional<kube::Time> draining_until;
  /// The least that its proxy and its agent are given to serve, however short `failoverAfter` is.
  std::chrono::nanoseconds time_to_start{};
};

/// The nodes that a pool chooses from. A pool that lacks nothing asks about its members only, so its cost
/// does not grow with the cluster.
class Candidates {
 public:
  virtual ~Candidates() = default;
  /// For any name: one that is not selected is `NoLongerMatches` or `Deleted`.
  [[nodiscard]] virtual const Candidate& find(const std::string& name) const = 0;
  /// All that the selector matches, by name.
  [[nodiscard]] virtual std::span<const Candidate> all() const = 0;
};

}  // namespace lbo::loadbalancer
