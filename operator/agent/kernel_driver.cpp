#include "operator/agent/kernel_driver.hpp"

#include "operator/agent/kernel/conntrack.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::agent {
namespace {

/// How often the tables are checked, and a refused one is offered again.
constexpr std::chrono::seconds kRepairPeriod{1};
/// A module may be loaded by hand at any time.
constexpr std::chrono::seconds kFeaturePeriod{30};
/// For what sends no notification, such as `arp_ignore`.
constexpr std::chrono::seconds kRereadPeriod{10};
/// Notifications come in bursts, as when a pod starts.
constexpr std::chrono::milliseconds kRereadDelay{20};
/// Reading conntrack's table takes no more than one part in so many of a core.
constexpr int kCountingShare = 20;

}  // namespace

KernelDriver::KernelDriver(runtime::Environment& environment, int tunnel_port,
                           std::function<void(Input)> tell)
    : environment_(environment),
      tell_(std::move(tell)),
      kernel_(tunnel_port),
      state_changed_(environment.executor),
      notifications_(environment.executor, watch_.descriptor()),
      network_wanted_(environment.executor),
      count_wanted_(environment.executor) {}

void KernelDriver::start() {
  watch_network();
  environment_.tasks.spawn(keep_state());
  environment_.tasks.spawn(keep_reading_network());
  environment_.tasks.spawn(keep_counting_connections());
}

void KernelDriver::perform(Effects& effects) {
  if (effects.kernel) {
    wanted_ = std::move(effects.kernel);
    state_changed_.notify_all();
  }
  if (!effects.count_packets.empty()) {
    count_packets_ = std::move(effects.count_packets);
    network_wanted_.notify_all();
  }
  if (!effects.count_connections.empty()) {
    count_connections_ = std::move(effects.count_connections);
    count_wanted_.notify_all();
  }
}

http::Task<void> KernelDriver::keep_state() {
  std::shared_ptr<const KernelState> state;
  KernelResult result;
  Instant features_at = clock_now();
  while (true) {
    if (state == wanted_) co_await state_changed_.wait_until(next_tick(clock_now(), kRepairPeriod));
    if (!wanted_) continue;
    const bool retries = !result.missing.empty() && clock_now() >= features_at + kFeaturePeriod;
    if (state == wanted_ && result.error.empty() && !retries) {
      const bool intact = co_await http::run_in_thread([this] { return kernel_.intact(); });
      if (intact) continue;
      log::warn({.controller = "agent", .reason = "TableRestored"},
                "something changed the agent's nftables table or its tunnel; putting it back");
    }
    if (retries) {
      kernel_.forget_features();
      features_at = clock_now();
    }
    state = wanted_;
    result = co_await http::run_in_thread([&] { return kernel_.apply(*state); });
    tunnel_interface_ = kernel_.tunnel_interface();
    tell_(input::Applied{state, result});
  }
}

void KernelDriver::watch_network() {
  notifications_.when_readable([this] {
    if (watch_.changed(network_)) {
      network_is_stale_ = true;
      network_wanted_.notify_all();
    }
    watch_network();
  });
}

http::Task<void> KernelDriver::keep_reading_network() {
  Instant read_at;
  while (true) {
    if (network_is_stale_ || clock_now() >= read_at + kRereadPeriod) {
      co_await http::sleep_for(kRereadDelay);
      network_is_stale_ = false;
      read_at = clock_now();
      std::optional<HostNetwork> network = co_await http::run_in_thread(read_network);
      network_is_stale_ |= !network;
      if (network) tell_(input::Network{network_ = std::move(*network)});
    } else if (const std::set<int> interfaces = std::exchange(count_packets_, {}); !interfaces.empty()) {
      auto counts = co_await http::run_in_thread([&] { return count_received_packets(interfaces); });
      tell_(input::PacketCounts{std::move(counts)});
    } else {
      co_await network_wanted_.wait_until(read_at + kRereadPeriod);
    }
  }
}

http::Task<void> KernelDriver::keep_counting_connections() {
  while (true) {
    while (count_connections_.empty()) co_await count_wanted_.wait();
    const auto groups = std::exchange(count_connections_, {});
    const Instant began = clock_now();
    auto open = co_await http::run_in_thread([&] { return sweep_connections(groups); });
    const Duration took = clock_now() - began;
    tell_(input::Connections{std::move(open)});
    co_await http::sleep_for(took * (kCountingShare - 1));
  }
}

}  // namespace lbo::agent
