#include "operator/loadbalancer/health.hpp"

#include "operator/loadbalancer/node_health.hpp"

namespace lbo::loadbalancer {

MemberHealth Health::of(const api::Node& node) const {
  using enum addresses::Ability::Answer;
  MemberHealth member{.proxy_serves = !proxy.on_members || (is_alive(node) && proxy.on(node.name).ready)};
  if (can_hold) member.agent = can_hold(node.name);
  const bool proxy_is_up = checks_members() && is_alive(node) && member.proxy_serves;
  member.serving = proxy_is_up && member.agent.answer == Yes;
  member.in_use = proxy_is_up && (proxy.on_members || member.agent.answer != No);
  return member;
}

}  // namespace lbo::loadbalancer
