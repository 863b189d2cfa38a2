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
  /// Never `NotServing`, which takes the pool's own memory to tell.
  NodeHealth health = NodeHealth::Fit;
  std::string detail;
  /// Its value for `spreadBy`.
  std::string zone;
  /// Carries the pool's label.
  bool marked = false;
  /// Is up, and so is the pool's proxy on it.
  bool serving = false;
  /// Another load balancer uses it.
  bool shared = false;
  bool discouraged = false;
  /// While it is not Ready, when that calls for a replacement.
  std::optional<kube::Time> fails_at;
  std::optional<kube::Time> draining_until;
  /// The least that its proxy is given to serve, however short `failoverAfter` is.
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
