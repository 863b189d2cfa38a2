#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "operator/addresses/api/report.hpp"
#include "operator/agent/core/bgp_routes.hpp"
#include "operator/runtime/environment.hpp"

namespace lbo::agent {

/// Keeps this node's BGP sessions, and announces routes on them. No call blocks.
class BgpSpeaker {
 public:
  using OnSessions = std::function<void(std::vector<addresses::Session>)>;

  /// Before the caches start, since it watches the neighbors' orders itself.
  static std::unique_ptr<BgpSpeaker> create(runtime::Environment& environment, const std::string& node,
                                            std::vector<net::Cidr> allowed_ranges, OnSessions on_sessions);
  virtual ~BgpSpeaker() = default;

  /// All that is to be announced from now on.
  virtual void set(std::vector<BgpRoutes> routes) = 0;
  /// Closes the sessions. The last call.
  virtual http::Task<void> stop() = 0;
};

}  // namespace lbo::agent
