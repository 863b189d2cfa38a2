#pragma once

#include <map>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/loadbalancer/node_health.hpp"
#include "operator/nodes/source.hpp"

namespace lbo::loadbalancer {

enum class MemberState { Joining, Serving, Leaving };
[[nodiscard]] std::string_view name_of(MemberState state);

/// One node taking another's place. It ends when the replacement serves, or with no proxy and no agent, is
/// marked.
struct Handover {
  std::string from;
  std::string to;
  NodeHealth reason = NodeHealth::NotReady;
  /// When `to` was chosen.
  kube::Time since;
  /// Counts the replacements that were given up, and this one.
  int attempt = 1;
  /// `from` has been let go for good.
  bool released = false;
  friend bool operator==(const Handover&, const Handover&) = default;
};

/// All that a pool remembers. It is stored in `status.nodeStatuses`, so a new leader goes on from it.
struct PoolState {
  /// Those that count towards `replicas`.
  nodes::NodeNames members;
  /// Still marked, until their handovers release them.
  nodes::NodeNames leaving;
  std::vector<Handover> handovers;
  /// Since when a member has not served, although nothing else is wrong.
  std::map<std::string, kube::Time> not_serving;
  /// Until when a node that failed the pool is the last resort.
  std::map<std::string, kube::Time> passed_over;
  /// Since when a spare that would improve the spread has been fit.
  std::map<std::string, kube::Time> fit_spares;

  [[nodiscard]] bool claims(const std::string& node) const {
    return members.contains(node) || leaving.contains(node);
  }
  friend bool operator==(const PoolState&, const PoolState&) = default;
};

/// The members that a stored status lists.
[[nodiscard]] std::map<std::string, MemberState> stored_members(const boost::json::object& status);

/// The members to which a stored status sends clients: those that are Serving, and those that are Leaving and
/// still wait for their replacement.
[[nodiscard]] nodes::NodeNames published_members(const boost::json::object& status);

/// The state for a pool that has none in memory. The marks on the nodes, `held`, may be ahead of the status,
/// so they say who is a member. Those that the status alone lists are not among them.
[[nodiscard]] PoolState stored_state(const boost::json::object& status, const nodes::NodeNames& held);
/// Adds all but the list of nodes to `status.nodeStatuses`.
void store(const PoolState& state, boost::json::object& node_statuses);

}  // namespace lbo::loadbalancer
