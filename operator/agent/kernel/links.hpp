#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "operator/agent/core/network.hpp"
#include "operator/agent/kernel/netlink.hpp"

/// Reads the node's interfaces and routes. A request may wait for a kernel lock that is busy while pods come
/// and go, so only `NetworkWatch` is for the event loop's thread.
namespace lbo::agent {

/// Nothing if the kernel did not give all of it.
[[nodiscard]] std::optional<HostNetwork> read_network();
[[nodiscard]] std::map<int, std::uint64_t> count_received_packets(const std::set<int>& interfaces);
/// A number under /proc/sys/net.
[[nodiscard]] std::optional<std::int64_t> read_net_setting(const std::string& path);

/// The kernel's notifications. Throws `std::system_error`.
class NetworkWatch {
 public:
  NetworkWatch();

  /// Readable when there are some.
  [[nodiscard]] int descriptor() const { return socket_.descriptor(); }
  /// Takes them, and says whether the network should be read again. `known` is as last read.
  bool changed(const HostNetwork& known);

 private:
  Netlink socket_;
};

}  // namespace lbo::agent
