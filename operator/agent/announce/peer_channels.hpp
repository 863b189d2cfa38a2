#pragma once

#include <functional>
#include <map>
#include <set>

#include "operator/agent/announce/socket.hpp"
#include "operator/agent/core/effects.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::agent {

/// One raw socket for each peer, whatever the addresses. The kernel shows it nobody else's packets, and
/// adverts that wait for a dead peer's MAC cannot fill the buffer that a live one's need.
class PeerChannels {
 public:
  using Receive = std::function<void(const Channel&, PeerMessage)>;

  PeerChannels(Executor executor, runtime::Metrics& metrics, Receive receive);

  void set(const std::set<Channel>& channels);
  /// A packet that cannot be sent is one that was lost. If that lasts, the peer reports it.
  void send(const PeerPacket& packet);

 private:
  /// Null if it cannot be opened yet, as when the route to the peer is missing.
  Socket* socket_for(const Channel& channel);
  void take(const Channel& channel, const Datagram& datagram);

  Executor executor_;
  Receive receive_;
  prometheus::Counter& valid_;
  prometheus::Counter& invalid_;
  std::map<Channel, std::optional<Socket>> sockets_;
};

}  // namespace lbo::agent
