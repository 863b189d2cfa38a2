#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "operator/agent/announce/bgp_path.hpp"
#include "operator/agent/core/bgp_routes.hpp"

namespace lbo::agent {

/// BIRD always listens. It does so here, and leaves 179 to whatever daemon the node has.
inline constexpr int kBirdPort = 9477;

struct BirdSession {
  std::string neighbor;
  bgp::SessionSettings settings;
  BgpPath path;
  /// Empty for none.
  std::string password;

  friend bool operator==(const BirdSession&, const BirdSession&) = default;
};

/// BIRD's name for the neighbor's session. It has none of the user's text.
[[nodiscard]] std::string protocol_name(std::string_view neighbor);

/// A session's block depends on that session alone, so no other change makes BIRD restart it. Left out are
/// addresses outside `allowed_ranges`, communities that are not numbers, and sessions whose password or
/// interface cannot be quoted.
[[nodiscard]] std::string bird_config(std::string_view node, const std::vector<BirdSession>& sessions,
                                      const std::vector<BgpRoutes>& routes,
                                      const std::vector<net::Cidr>& allowed_ranges);

}  // namespace lbo::agent
