#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/addresses/api/report.hpp"
#include "operator/agent/core/network.hpp"

namespace lbo::agent {

/// Where a node meets the clients of a group.
struct Attachment {
  int interface = 0;
  Mac mac;
  /// The node's own address there, of the group's family.
  Ip self;
  /// Where the node's own ports are reached: `self`, unless that is link-local.
  Ip local;

  friend bool operator==(const Attachment&, const Attachment&) = default;
};

/// Why a node must not or cannot hold an address.
struct Refusal {
  addresses::Problem problem = addresses::Problem::None;
  /// Names the cause and the remedy.
  std::string detail;

  friend bool operator==(const Refusal&, const Refusal&) = default;
};

/// What a node can do for a group.
struct Placement {
  /// Also present while the link is down, so that connections outlast a flap.
  std::optional<Attachment> attachment;
  /// Why the node takes no part in the election.
  std::optional<Refusal> refusal;
  /// The addresses that it may hold, in the group's order.
  std::vector<Ip> usable;
  std::vector<addresses::AddressFault> faults;
  std::vector<addresses::Warning> warnings;
};

[[nodiscard]] Placement place(const addresses::Group& group, bool bgp, const HostNetwork& network,
                              const std::vector<net::Cidr>& allowed_ranges);

/// The subnets of the node's Ethernet interfaces that overlap the allowed ranges.
[[nodiscard]] std::vector<net::Cidr> subnets_within(const HostNetwork& network,
                                                    const std::vector<net::Cidr>& allowed_ranges);

/// The address that the node sends from on an interface, unless it has only a link-local IPv6 one.
[[nodiscard]] std::optional<Ip> source_address(const Interface& interface, bool v6);

}  // namespace lbo::agent
