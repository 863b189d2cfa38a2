#pragma once

#include <map>
#include <optional>
#include <vector>

#include "operator/agent/core/bgp_routes.hpp"
#include "operator/agent/core/group.hpp"

namespace lbo::agent {

/// Decides which routes this node announces by BGP. They follow the kernel's state, so no packet is drawn
/// before its rules are there.
class RouteTable {
 public:
  /// `installed` may be null. Returns all the routes, if they have changed.
  std::optional<std::vector<BgpRoutes>> update(const std::map<std::uint32_t, Group>& groups,
                                               const KernelState* installed, Instant now);

 private:
  struct Announced {
    AddressList addresses;
    std::vector<std::string> communities;
    bool graceful_shutdown = false;
    Duration heartbeat{};
  };
  /// Addresses that have moved to another group. They stay announced until that one has had time to elect.
  struct Handover {
    BgpRoutes routes;
    Instant until;
  };

  void hand_over(const Announced& before, const GroupRules* after, Instant now);

  /// By group.
  std::map<std::uint32_t, Announced> announced_;
  std::vector<Handover> handovers_;
  std::vector<BgpRoutes> routes_;
};

}  // namespace lbo::agent
