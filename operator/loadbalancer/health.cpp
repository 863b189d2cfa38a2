#include "operator/loadbalancer/health.hpp"

#include "operator/loadbalancer/node_health.hpp"

namespace lbo::loadbalancer {

MemberHealth Health::of(const api::Node& node) const {
  using enum addresses::Ability::Answer;
  const bool alive = is_alive(node);
  const AgentHealth agent = agent_on ? agent_on(node.name) : AgentHealth();
  MemberHealth member{.proxy_serves = !proxy.on_members || (alive && proxy.on(node.name).ready),
                      .agent = agent.ability};
  member.serving = checks_members() && alive && member.proxy_serves && member.agent.answer == Yes;
  const bool agent_serves_alone =
      (has_services || !proxy.on_members) && alive && agent.present && member.agent.answer != No;
  member.in_use = member.serving || (proxy.on_members && member.proxy_serves) || agent_serves_alone;
  return member;
}

}  // namespace lbo::loadbalancer
