#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <boost/compat/function_ref.hpp>

#include "operator/addresses/status.hpp"
#include "operator/loadbalancer/assignments.hpp"
#include "operator/proxy/report.hpp"

namespace lbo::loadbalancer {

struct Member {
  std::shared_ptr<const api::Node> node;
  MemberState state = MemberState::Joining;
  /// With no proxy of ours that is taken for granted.
  bool proxy_serves = false;
  /// It has been let go, and loses its marks once the status no longer sends clients to it.
  bool released = false;
};

/// All that a LoadBalancer's status is made from.
struct Observation {
  std::optional<api::Verdict> frozen;
  Assignment assignment;
  nodes::Progress progress;
  /// The nodes that are marked, or that serve while a write to them is under way; by name.
  std::vector<Member> members;
  proxy::ProxyReport proxy;
  addresses::ProvidersStatus providers;
  /// How many proxies should serve, and how many do; nothing with no proxy of ours.
  struct ProxyCount {
    std::size_t desired = 0;
    std::size_t serving = 0;
  };
  std::optional<ProxyCount> proxies;
};

/// The nodes that may hold the load balancer's addresses; empty if it has none. A member that a pool would
/// replace for a cordon or the like counts as leaving, so it gives its addresses to any other that serves.
[[nodiscard]] addresses::Pool address_pool(const api::LoadBalancer& balancer, const Assignments& assignments,
                                           const Health& health);

using DescribeProviders = boost::compat::function_ref<addresses::ProvidersStatus(const addresses::Pool&)>;

/// The state of a load balancer whose source is on the settled board, for the operator and for `plan`.
[[nodiscard]] Observation observe(const api::LoadBalancer& balancer, const Assignments& assignments,
                                  const Health& health, proxy::ProxyReport proxy,
                                  DescribeProviders providers);

}  // namespace lbo::loadbalancer
