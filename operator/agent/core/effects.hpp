#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/addresses/api/report.hpp"
#include "operator/agent/core/bgp_routes.hpp"
#include "operator/agent/core/kernel_state.hpp"
#include "operator/agent/protocol/frame.hpp"
#include "operator/agent/protocol/vrrp.hpp"

namespace lbo::agent {

/// The way to one peer, for all the groups that the two share.
struct Channel {
  int interface = 0;
  Ip self;
  Ip peer;
  /// With BGP, routers may lie between the two.
  bool routed = false;

  friend auto operator<=>(const Channel&, const Channel&) = default;
};

struct PeerPacket {
  Channel channel;
  PeerMessage message;
  Checksum checksum = Checksum::Rfc9568;
};

struct LogLine {
  bool warning = false;
  /// The LoadBalancer's key.
  std::string balancer;
  std::string_view reason;
  std::string message;
};

/// What the drivers are to do after a step. Each optional is a whole new set, and absent if nothing changed.
struct Effects {
  std::optional<std::set<Channel>> channels;
  std::vector<PeerPacket> packets;
  std::vector<Frame> frames;
  std::optional<std::set<addresses::ProxyCheck>> checks;
  std::shared_ptr<const KernelState> kernel;
  /// By group: the addresses whose open connections are to be looked for.
  std::map<std::uint32_t, AddressList> count_connections;
  /// The interfaces whose received packets are to be counted.
  std::set<int> count_packets;
  std::optional<std::vector<BgpRoutes>> routes;
  std::optional<addresses::NodeReport> report;
  std::vector<LogLine> log;
};

}  // namespace lbo::agent
