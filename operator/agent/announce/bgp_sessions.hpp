#pragma once

#include <expected>
#include <functional>
#include <string>
#include <vector>

#include "operator/addresses/api/report.hpp"
#include "operator/agent/announce/bird_config.hpp"
#include "operator/agent/announce/bird_status.hpp"

/// Which sessions BIRD is given, and what is reported of them. No I/O.
namespace lbo::agent {

/// A neighbor that this node is to peer with.
struct WantedNeighbor {
  std::string name;
  bgp::SessionSettings settings;
  /// Empty for none. Absent while the Secret lacks the one that the orders promise.
  std::optional<std::string> password;

  friend bool operator==(const WantedNeighbor&, const WantedNeighbor&) = default;
};

[[nodiscard]] std::vector<WantedNeighbor> neighbors_of(std::string_view node,
                                                       const std::vector<bgp::Peering>& peerings,
                                                       const bgp::SecretData& passwords);

struct SessionPlan {
  std::vector<BirdSession> sessions;
  /// The neighbors that get no session, each with the reason.
  std::vector<addresses::Session> refused;
  /// The neighbors whose session goes without the BFD that they ask for.
  std::vector<std::string> without_bfd;

  friend bool operator==(const SessionPlan&, const SessionPlan&) = default;
};

using FindPath = std::function<std::expected<BgpPath, std::string>(const bgp::SessionSettings&)>;

/// Of two neighbors at one address, the first has the session.
[[nodiscard]] SessionPlan plan_sessions(const std::vector<WantedNeighbor>& neighbors, const FindPath& find,
                                        bool bfd_ports_free);

struct ObservedSession {
  BirdProtocolStatus protocol;
  std::string bfd;
};

/// By neighbor. `observed` matches `plan.sessions`. A session that keeps failing in one way keeps its state
/// from `before`, though BIRD goes round Idle, Connect and Active: each change costs a write.
[[nodiscard]] std::vector<addresses::Session> session_reports(const SessionPlan& plan,
                                                              const std::vector<ObservedSession>& observed,
                                                              const std::vector<BgpRoutes>& routes,
                                                              const std::vector<addresses::Session>& before);

}  // namespace lbo::agent
