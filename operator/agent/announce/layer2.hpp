#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "operator/agent/announce/socket.hpp"
#include "operator/agent/protocol/frame.hpp"

namespace lbo::agent {

/// Two packet sockets, for ARP and for neighbor discovery on every interface. They last as long as the agent,
/// since closing one blocks.
class Layer2 {
 public:
  using Receive = std::function<void(int interface, const NeighborMessage&)>;

  /// Requests for addresses outside the ranges stay in the kernel. Throws `std::system_error`.
  Layer2(const Executor& executor, const std::vector<net::Cidr>& allowed_ranges, Receive receive);

  /// What cannot be sent is as good as lost on the wire, and is repeated likewise.
  void send(const Frame& frame);

 private:
  void listen(Socket& socket, bool v6, const std::vector<net::Cidr>& allowed_ranges);

  Receive receive_;
  Socket arp_;
  /// Absent if no range is IPv6.
  std::optional<Socket> discovery_;
};

}  // namespace lbo::agent
