#pragma once

#include <string>
#include <vector>

#include "operator/addresses/cluster.hpp"

namespace lbo::addresses {

/// Whether a node can hold a load balancer's addresses; `Yes` if it has no orders. A node that can hold only
/// some of them is unfit only if another member can hold those and more, since no replacement mends a typo.
[[nodiscard]] Ability can_hold(const api::LoadBalancer& balancer, const std::string& node,
                               const Cluster& cluster);

/// The same for one group, whether or not the node is among its peers.
[[nodiscard]] Ability can_hold(const Group& group, bool bgp, const std::string& node, const Agents& agents);

/// Whether it is normal for the group to have several holders.
[[nodiscard]] inline bool has_several_holders(const Group& group, bool bgp) {
  return bgp && group.active_active;
}

/// The peers that announce the group, by their agents' reports. With `several`, that is every one that says
/// so.
[[nodiscard]] NodeList holders_of(const Group& group, bool bgp, const Cluster& cluster);

}  // namespace lbo::addresses
