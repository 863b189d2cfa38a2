#pragma once

#include <string>
#include <vector>

#include "operator/agent/announce/bgp_sessions.hpp"
#include "operator/agent/announce/bird_mailbox.hpp"

namespace lbo::agent {

struct BirdOrders {
  std::vector<WantedNeighbor> neighbors;
  std::vector<BgpRoutes> routes;
  bool stop = false;

  friend bool operator==(const BirdOrders&, const BirdOrders&) = default;
};

struct BirdReport {
  std::vector<addresses::Session> sessions;
  /// BIRD's latest warning or error, for the log.
  std::string warning;

  friend bool operator==(const BirdReport&, const BirdReport&) = default;
};

/// Keeps BIRD as the latest orders want it, until they say stop. It blocks, so it needs a thread of its own,
/// and it touches neither the log nor the metrics.
void supervise_bird(const std::string& node, const std::vector<net::Cidr>& allowed_ranges,
                    Mailbox<BirdOrders>& orders, Mailbox<BirdReport>& reports);

}  // namespace lbo::agent
