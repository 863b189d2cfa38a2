#pragma once

#include <functional>
#include <string>

#include "operator/addresses/ability.hpp"
#include "operator/api/node.hpp"
#include "operator/proxy/health.hpp"

namespace lbo::loadbalancer {

struct AgentHealth {
  addresses::Ability ability;
  /// It has reported, and runs or is being replaced.
  bool present = false;
};

/// How one node is doing for one load balancer.
struct MemberHealth {
  /// Its proxy is ready on a live node, or there is no proxy of ours on the members.
  bool proxy_serves = false;
  addresses::Ability agent;
  /// The proxy serves and the agent can hold the addresses. False where there is neither to ask.
  bool serving = false;
  /// Requests may reach it, even if only one of the two works.
  bool in_use = false;
};

/// How a load balancer's proxy and agents are doing on its nodes.
struct Health {
  proxy::Health proxy;
  /// Empty if the load balancer needs no agents.
  std::function<AgentHealth(const std::string& node)> agent_on;
  /// Services' addresses answer whatever the proxy does.
  bool has_services = false;

  /// Whether anything of ours runs on the members, which tells when they serve.
  [[nodiscard]] bool checks_members() const { return proxy.on_members || agent_on; }
  /// Whether a member that does not serve may be at fault itself.
  [[nodiscard]] bool can_serve() const { return proxy.on_members ? proxy.can_start : checks_members(); }
  [[nodiscard]] MemberHealth of(const api::Node& node) const;
};

}  // namespace lbo::loadbalancer
