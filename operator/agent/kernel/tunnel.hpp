#pragma once

#include <map>
#include <optional>

#include "operator/agent/core/kernel_state.hpp"
#include "operator/agent/kernel/netlink.hpp"

namespace lbo::agent {

/// The VXLAN interface `lb-operator`. It learns nothing: each peer has a permanent neighbor and forwarding
/// entry. It stays when this is destroyed, and a later agent takes it over with its connections.
class TunnelDevice {
 public:
  explicit TunnelDevice(int port) : port_(port) {}

  /// Makes the interface if need be, and leaves it down. False if the kernel refuses.
  bool prepare(const Ip& self);
  /// Brings it up, with these peers. The rules that guard it must be in place.
  bool connect(const std::map<Ip, Ip>& next_hops);
  void remove();

  /// 0 with no interface.
  [[nodiscard]] int index() const { return index_; }
  /// False if someone has removed the interface or taken it down.
  [[nodiscard]] bool intact() const;
  /// Has the next two calls check everything again.
  void forget();

 private:
  int port_;
  int index_ = 0;
  std::optional<Ip> self_;
  /// Absent until it is up.
  std::optional<std::map<Ip, Ip>> next_hops_;
};

}  // namespace lbo::agent
