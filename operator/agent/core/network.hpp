#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/agent/protocol/packet.hpp"

namespace lbo::agent {

/// Where kube-proxy's IPVS mode puts every Service's address.
inline constexpr std::string_view kIpvsInterface = "kube-ipvs0";

struct Interface {
  int index = 0;
  std::string name;
  /// Absent unless it is Ethernet.
  std::optional<Mac> mac;
  /// It is up and has a carrier.
  bool running = false;
  /// Each with its subnet's prefix, the primary ones first.
  std::vector<net::Cidr> addresses;
  /// The driver of a virtual interface, such as `bond` or `vlan`.
  std::string kind;
  /// The bond or bridge of which it is a port, or 0.
  int master = 0;
  /// Some routing table has an IPv4 default route through it.
  bool has_default_route = false;
  /// `rp_filter` is 1.
  bool strict_rp_filter = false;
  /// `arp_ignore` keeps it from answering for other interfaces' addresses.
  bool strict_arp = false;

  friend bool operator==(const Interface&, const Interface&) = default;
};

/// The node's network, as far as the agent reads it.
struct HostNetwork {
  std::vector<Interface> interfaces;
  /// The interfaces of the main table's best default routes, or 0.
  int default_v4 = 0;
  int default_v6 = 0;

  [[nodiscard]] int default_interface(bool v6) const { return v6 ? default_v6 : default_v4; }
  friend bool operator==(const HostNetwork&, const HostNetwork&) = default;
};

}  // namespace lbo::agent
