#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "operator/bgp/api/peering.hpp"

namespace lbo::agent {

/// A unicast route of the node's main table, with its first next hop.
struct MainRoute {
  net::Cidr destination;
  std::optional<net::Ip> gateway;
  std::string interface;
  std::uint32_t metric = 0;
};

/// How this node reaches a neighbor.
struct BgpPath {
  net::Ip neighbor;
  /// Only for a link-local neighbor.
  std::string interface;
  net::Ip source;
  bool multihop = false;

  friend bool operator==(const BgpPath&, const BgpPath&) = default;
};

/// All but `source`. The error names the cause and the remedy.
[[nodiscard]] std::expected<BgpPath, std::string> choose_path(const bgp::SessionSettings& settings,
                                                              const std::vector<MainRoute>& routes);

// These ask the kernel, and may block.

[[nodiscard]] std::expected<std::vector<MainRoute>, std::string> read_main_routes();
/// `choose_path`, with the source address that the kernel would use.
[[nodiscard]] std::expected<BgpPath, std::string> find_path(const bgp::SessionSettings& settings,
                                                            const std::vector<MainRoute>& routes);
/// BIRD binds them with SO_REUSEADDR, and so would take another daemon's packets unnoticed.
[[nodiscard]] bool are_bfd_ports_free();

}  // namespace lbo::agent
