#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "operator/addresses/api/report.hpp"
#include "operator/runtime/environment.hpp"

namespace lbo::agent {

/// Host routes that share their attributes.
struct BgpRoutes {
  std::vector<net::Ip> addresses;
  /// This node's own address of that family, for a session over the other.
  net::Ip next_hop;
  std::vector<std::string> communities;
  /// Adds the community of RFC 8326: the routes are about to be withdrawn.
  bool graceful_shutdown = false;

  friend bool operator==(const BgpRoutes&, const BgpRoutes&) = default;
};

/// Keeps this node's BGP sessions, and announces routes on them. No call blocks.
class BgpSpeaker {
 public:
  using OnSessions = std::function<void(std::vector<addresses::Session>)>;

  /// Before the caches start, since it watches the neighbors' orders itself.
  static std::unique_ptr<BgpSpeaker> create(runtime::Environment& environment, const std::string& node,
                                            OnSessions on_sessions);
  virtual ~BgpSpeaker() = default;

  /// All that is to be announced from now on.
  virtual void set(std::vector<BgpRoutes> routes) = 0;
  /// Closes the sessions. The last call.
  virtual http::Task<void> stop() = 0;
};

}  // namespace lbo::agent
