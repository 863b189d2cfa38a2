#include "operator/agent/agent.hpp"

#include <deque>
#include <format>
#include <map>
#include <ranges>

#include "operator/agent/agent_metrics.hpp"
#include "operator/agent/announce/bgp.hpp"
#include "operator/agent/announce/layer2.hpp"
#include "operator/agent/announce/peer_channels.hpp"
#include "operator/agent/kernel_driver.hpp"
#include "operator/agent/proxy_probe.hpp"
#include "operator/agent/reporter.hpp"
#include "operator/agent/stop_reason.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::agent {
namespace {

/// How often a stopping agent asks the API server why.
constexpr std::chrono::seconds kInquiryPeriod{1};

/// Connects the machine to its drivers, and decides nothing.
class Agent {
 public:
  Agent(runtime::Environment& environment, Options options, const std::vector<net::Cidr>& allowed_ranges)
      : environment_(environment),
        options_(std::move(options)),
        machine_(options_.node, allowed_ranges),
        orders_(environment.caches.add<addresses::StoredOrders>(
            "orders", {.target = {api::kConfigMaps, environment.own_namespace},
                       .query = {.label_selector = std::string(addresses::kOrdersLabel)},
                       .page_size = 20})),
        reporter_(environment, options_.node),
        inquiry_(environment, options_),
        kernel_(environment, options_.tunnel_port, [this](Input input) { tell(std::move(input)); }),
        channels_(environment.executor, environment.metrics,
                  [this](const Channel& channel, PeerMessage message) {
                    tell(input::FromPeer{channel, std::move(message)});
                  }),
        layer2_(environment.executor, allowed_ranges,
                [this](int interface, const NeighborMessage& message) {
                  tell(input::FromNeighbor{
                      interface == kernel_.tunnel_interface() ? kTunnelInterface : interface, message});
                }),
        bgp_(BgpSpeaker::create(environment, options_.node, allowed_ranges,
                                [this](std::vector<addresses::Session> sessions) {
                                  tell(input::Sessions{std::move(sessions)});
                                })),
        wake_(environment.executor, [this] { tell(input::Woke{}); }),
        read_orders_(environment.executor, [this] { read_orders(); }),
        finished_(environment.executor) {
    export_metrics(environment.metrics, machine_);
  }

  [[nodiscard]] std::optional<std::string> unready() const { return machine_.unready(); }

  http::Task<void> start() {
    // A list's changes come together, and then cost one step.
    orders_.on_change(
        [this](const informer::Change<addresses::StoredOrders>&) { read_orders_.set(clock_now()); });
    read_orders();
    kernel_.start();
    environment_.tasks.spawn(reporter_.run());
    co_return;
  }

  http::Task<void> stop() {
    tell(input::Stop{});
    while (!machine_.finished()) {
      const StopReason reason = co_await inquiry_.ask();
      tell(input::StopExplained{reason});
      if (!machine_.finished()) co_await finished_.wait_until(clock_now() + kInquiryPeriod);
    }
    co_await bgp_->stop();
    if (machine_.finished() == Departure::Replaced) {
      co_await reporter_.flush();
    } else {
      co_await reporter_.remove();
    }
  }

 private:
  void read_orders() {
    std::map<std::string, std::shared_ptr<const addresses::Orders>> found;
    for (const auto& stored : orders_.cache().all()) {
      if (stored->orders) {
        found[stored->name] = {stored, &*stored->orders};
      } else if (const auto earlier = readable_.find(stored->name); earlier != readable_.end()) {
        // Damaged orders are no order to stop, and the operator will repair them.
        found.insert(*earlier);
      }
    }
    readable_ = std::move(found);
    tell(input::Orders{{std::from_range, std::views::values(readable_)}});
  }

  /// A driver may answer while it is being told something, and that input then waits its turn.
  void tell(Input input) {
    inputs_.push_back(std::move(input));
    if (inputs_.size() > 1) return;
    for (; !inputs_.empty(); inputs_.pop_front())
      perform(machine_.step(std::move(inputs_.front()), clock_now()));
    wake_.set(machine_.deadline());
    if (machine_.finished()) finished_.notify_all();
  }

  void perform(Effects effects) {
    if (effects.channels) channels_.set(*effects.channels);
    for (const PeerPacket& packet : effects.packets) channels_.send(packet);
    for (Frame& frame : effects.frames) {
      if (frame.interface == kTunnelInterface) frame.interface = kernel_.tunnel_interface();
      layer2_.send(frame);
    }
    kernel_.perform(effects);
    if (effects.routes) bgp_->set(std::move(*effects.routes));
    if (effects.checks) set_checks(*effects.checks);
    if (effects.report) reporter_.set(std::move(*effects.report));
    for (const LogLine& line : effects.log) {
      const std::string object = line.balancer.empty() ? "" : "LoadBalancer " + line.balancer;
      (line.warning ? log::warn : log::info)({.controller = "agent", .object = object, .reason = line.reason},
                                             line.message);
    }
  }

  void set_checks(const std::set<addresses::ProxyCheck>& checks) {
    std::erase_if(probes_, [&](const auto& entry) {
      if (!checks.contains(entry.first)) entry.second.cancel();
      return !checks.contains(entry.first);
    });
    for (const addresses::ProxyCheck& check : checks) {
      if (probes_.contains(check)) continue;
      probes_[check] = environment_.tasks.spawn(probe_proxy(
          environment_.executor, check, [this, check](bool serves) { tell(input::Checked{check, serves}); }));
    }
  }

  runtime::Environment& environment_;
  Options options_;
  Machine machine_;
  std::deque<Input> inputs_;
  informer::Informer<addresses::StoredOrders>& orders_;
  /// By ConfigMap.
  std::map<std::string, std::shared_ptr<const addresses::Orders>> readable_;
  Reporter reporter_;
  StopInquiry inquiry_;
  KernelDriver kernel_;
  PeerChannels channels_;
  Layer2 layer2_;
  std::unique_ptr<BgpSpeaker> bgp_;
  std::map<addresses::ProxyCheck, http::TaskGroup::Handle> probes_;
  Alarm wake_;
  Alarm read_orders_;
  http::Signal finished_;
};

}  // namespace

int run(runtime::Manager& manager, const Options& options, const std::vector<net::Cidr>& allowed_ranges) {
  std::optional<Agent> agent;
  try {
    agent.emplace(manager.environment(), options, allowed_ranges);
  } catch (const std::system_error& error) {
    log::error(
        {.controller = "agent", .reason = "KernelRefused"},
        std::format(
            "cannot open its sockets: {}; the agent needs NET_ADMIN and NET_RAW, and under SELinux a type "
            "that may use them (agent.seLinuxOptions)",
            error.what()));
    return 1;
  }
  manager.add_ready_check([&agent] { return agent->unready(); });
  manager.on_start([&agent] { return agent->start(); });
  manager.on_stop([&agent] { return agent->stop(); });
  return manager.run();
}

}  // namespace lbo::agent
