#pragma once

#include <algorithm>
#include <vector>

#include "operator/loadbalancer/pool.hpp"

namespace lbo::loadbalancer {

/// A pool whose nodes, pods and clock are in the test's hands.
class ModelPool : public Candidates {
 public:
  explicit ModelPool(PoolSpec pool_spec) : spec(pool_spec) {}

  /// Its zone is the first letter of its name.
  Candidate& add(const std::string& name) {
    return nodes_.emplace_back(Candidate{.name = name, .zone = name.substr(0, 1)});
  }
  Candidate& operator[](const std::string& name) {
    return *std::ranges::find(nodes_, name, &Candidate::name);
  }

  [[nodiscard]] const Candidate& find(const std::string& name) const override {
    const auto found = std::ranges::find(nodes_, name, &Candidate::name);
    if (found != nodes_.end()) return *found;
    return gone_.try_emplace(name, Candidate{.name = name, .health = NodeHealth::Deleted}).first->second;
  }
  [[nodiscard]] std::span<const Candidate> all() const override { return nodes_; }

  PoolStep step() {
    PoolStep result = next_members(spec, *this, state, now);
    state = result.state;
    return result;
  }

  /// Steps and lands the marks until nothing changes. Returns the marked nodes.
  std::vector<std::string> converge() {
    for (bool changed = true; changed;) {
      step();
      changed = false;
      for (Candidate& node : nodes_) {
        changed = std::exchange(node.marked, state.claims(node.name)) != state.claims(node.name) || changed;
        node.serving = node.serving && node.marked;
      }
    }
    std::vector<std::string> marked;
    for (const Candidate& node : nodes_) {
      if (node.marked) marked.push_back(node.name);
    }
    return marked;
  }

  PoolSpec spec;
  PoolState state;
  kube::Time now = *kube::parse_time("2026-01-01T00:00:00Z");

 private:
  std::vector<Candidate> nodes_;
  mutable std::map<std::string, Candidate> gone_;
};

}  // namespace lbo::loadbalancer
