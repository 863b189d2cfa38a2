#pragma once

#include <string>
#include <vector>

#include "operator/net/ip.hpp"

namespace lbo::agent {

/// Host routes that share their attributes. Their next hop is the node's address on each session's interface.
struct BgpRoutes {
  std::vector<net::Ip> addresses;
  std::vector<std::string> communities;
  /// Adds the community of RFC 8326: the routes are about to be withdrawn.
  bool graceful_shutdown = false;

  friend bool operator==(const BgpRoutes&, const BgpRoutes&) = default;
};

}  // namespace lbo::agent
