#pragma once

#include <functional>
#include <memory>

#include "informer/http/signal.hpp"
#include "operator/agent/announce/socket.hpp"
#include "operator/agent/core/machine.hpp"
#include "operator/agent/kernel/kernel.hpp"
#include "operator/agent/kernel/links.hpp"
#include "operator/runtime/environment.hpp"

namespace lbo::agent {

/// Makes the machine's calls to the kernel on other threads, and gives it their results on the event loop's.
/// Of several requests of a kind that wait, only the last is made.
class KernelDriver {
 public:
  /// Throws `std::system_error`.
  KernelDriver(runtime::Environment& environment, int tunnel_port, std::function<void(Input)> tell);

  void start();
  void perform(Effects& effects);

  /// 0 with no tunnel.
  [[nodiscard]] int tunnel_interface() const { return tunnel_interface_; }

 private:
  http::Task<void> keep_state();
  http::Task<void> keep_reading_network();
  http::Task<void> keep_counting_connections();
  void watch_network();

  runtime::Environment& environment_;
  std::function<void(Input)> tell_;

  /// Only the job of `keep_state` touches it.
  Kernel kernel_;
  int tunnel_interface_ = 0;
  std::shared_ptr<const KernelState> wanted_;
  http::Signal state_changed_;

  NetworkWatch watch_;
  Socket notifications_;
  HostNetwork network_;
  bool network_is_stale_ = true;
  std::set<int> count_packets_;
  http::Signal network_wanted_;

  std::map<std::uint32_t, AddressList> count_connections_;
  http::Signal count_wanted_;
};

}  // namespace lbo::agent
