#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/addresses/cluster.hpp"
#include "operator/api/condition.hpp"

namespace lbo::addresses {

struct Grant {
  Ip vip;
  std::string interface;
  bool active_active = false;
  /// The spec no longer names it. It is kept until the addresses that the spec does name are held.
  bool retiring = false;
};

struct Grants {
  std::vector<Grant> granted;
  /// One for each address or range that was asked for and not granted.
  std::vector<api::Verdict> refusals;
};

/// Which of its `vips` a load balancer may have. An address stays with the one whose status or orders list
/// it, and otherwise goes to the oldest that asks. One that is frozen keeps what it has.
[[nodiscard]] Grants grant(const api::LoadBalancer& balancer, const Cluster& cluster);

/// Why an address may be nobody's, as the end of a sentence that begins with it. Nothing if it is allowed.
[[nodiscard]] std::optional<std::string> why_not_allowed(const Ip& address, const Options& options);

/// The addresses that the spec names, as far as they can be read.
[[nodiscard]] std::vector<Ip> requested_vips(const api::LoadBalancer& balancer);

/// The parts of `services.addresses` that lie within the allowed ranges, in the spec's order.
[[nodiscard]] std::vector<net::Range> service_ranges(const api::LoadBalancer& balancer,
                                                     const Options& options);

/// How its addresses are announced: by the spec, or while it is frozen, by the status.
[[nodiscard]] api::Announce announce_of(const api::LoadBalancer& balancer, const Cluster& cluster);

/// Whether it has orders, so that its members should carry the agent's label.
[[nodiscard]] bool needs_agents(const api::LoadBalancer& balancer, const Cluster& cluster);

/// Whether its spec or its status has a floating provider.
[[nodiscard]] bool has_floating_address(const api::LoadBalancer& balancer);

}  // namespace lbo::addresses
