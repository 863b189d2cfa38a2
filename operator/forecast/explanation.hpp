#pragma once

#include <string>
#include <utility>
#include <vector>

#include "operator/forecast/holdings.hpp"
#include "operator/forecast/simulation.hpp"

namespace lbo::forecast {

/// A label or an annotation.
struct OwnedMark {
  std::string key;
  std::string value;
  /// The source's id in the ledger; empty if it is not ours.
  std::string owner;
};

struct Membership {
  std::string balancer;
  bool member = false;
  std::string reason;
};

/// Why a node is as it is.
struct Explanation {
  std::string node;
  std::vector<OwnedMark> labels;
  /// Each with its owner.
  std::vector<std::pair<api::Taint, std::string>> taints;
  /// Only those that a source owns.
  std::vector<OwnedMark> annotations;
  std::vector<Membership> pools;
  /// Those that the node holds, or is a candidate for.
  std::vector<AddressHolding> addresses;

  void add_addresses(const Holdings& holdings);
};

/// All but the addresses. The simulation is settled.
[[nodiscard]] Explanation explain_node(const Simulation& simulation, const api::Node& node);

}  // namespace lbo::forecast
