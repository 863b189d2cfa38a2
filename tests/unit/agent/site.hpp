#pragma once

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "operator/agent/core/machine.hpp"
#include "tests/unit/agent/support.hpp"

namespace lbo::agent {

/// Whole agents on a simulated segment and a stepped clock, each over a fake kernel. Node `n` is named `n`.
class Site {
 public:
  static constexpr int kLink = 2;
  static constexpr std::size_t kStranger = 99;

  struct Node {
    std::string name;
    Ip self;
    std::optional<Machine> agent;
    /// Rises with each start, so that an agent gets no answer that was meant for an earlier one.
    int run = 0;
    /// Outlasts the agent.
    std::shared_ptr<const KernelState> kernel = std::make_shared<const KernelState>();
    KernelResult kernel_result;
    /// Each open connection's number, with its address.
    std::map<int, Ip> connections;
    std::vector<BgpRoutes> routes;
    std::optional<addresses::NodeReport> report;
    std::set<addresses::ProxyCheck> checks;
    bool proxy_serves = true;
    StopReason stop_answer = StopReason::NodeSelected;
    std::optional<Departure> departed;
    int takeovers = 0;

    bool powered = true;
    /// Nodes reach those on their own side. The client is on side 0.
    int side = 0;
    bool deaf = false;
    bool drops_vrrp = false;
    Instant paused_until;
    Instant orders_at;
    Instant kernel_at;
  };

  struct Settings {
    std::size_t nodes = 3;
    bool v6 = false;
    bool bgp = false;
    bool active_active = false;
    unsigned seed = 1;
  };

  /// All nodes are serving peers of one group with `vip(0)`, and their agents have started.
  explicit Site(const Settings& settings);

  [[nodiscard]] Ip vip(std::size_t number = 0) const;
  [[nodiscard]] addresses::Group& group() { return orders.groups.front(); }
  /// Sends `orders` to the agents, each after a delay of its own.
  void publish();
  /// In every group, and publishes.
  void set_state(std::size_t n, addresses::PeerState state);
  void set_proxy(std::size_t n, bool serves);
  void start(std::size_t n);
  /// SIGTERM. The API server then gives `answer` until the node's `stop_answer` is changed.
  void stop(std::size_t n, StopReason answer);
  void kill(std::size_t n);
  void power_off(std::size_t n);

  void run_for(Duration duration);
  /// Says whether `condition` came true within `limit`.
  bool run_until(const std::function<bool()>& condition, Duration limit);
  [[nodiscard]] unsigned below(unsigned bound) { return static_cast<unsigned>(random_() % bound); }

  /// The nodes that answer for the address, or announce a route to it.
  [[nodiscard]] std::vector<std::size_t> announcers(const Ip& address) const;
  [[nodiscard]] int takeovers() const;
  [[nodiscard]] bool receives(std::size_t n, int from_side) const;

  Instant now{std::chrono::hours(1)};
  std::vector<Node> nodes;
  addresses::Orders orders;
  /// The client's neighbor cache.
  std::map<Ip, std::size_t> client_cache;
  std::vector<Instant> announcements;
  /// Called whenever the way of a client's packets may have changed.
  std::function<void()> on_path_change = [] {};

  unsigned loss_percent = 0;
  Duration longest_delay = std::chrono::microseconds(200);
  Duration longest_orders_delay = std::chrono::milliseconds(1);
  Duration longest_kernel_delay = std::chrono::milliseconds(2);
  /// An address that a host which is no member has.
  std::optional<Ip> stranger;
  /// The switch answers broadcast requests from its cache.
  bool suppresses_neighbors = false;

 private:
  [[nodiscard]] Duration up_to(Duration longest);
  void tell(std::size_t n, Instant at, Input input);
  void later(std::size_t n, Instant at, std::function<void()> action);
  void step(std::size_t n, Input input);
  void send_orders(std::size_t n);
  void send(std::size_t from, const PeerPacket& packet);
  void send(std::size_t from, const Frame& frame);
  void send_through_tunnel(std::size_t from, const Frame& frame);
  void install(std::size_t n, const std::shared_ptr<const KernelState>& state);
  void count(std::size_t n, const Effects& effects);
  void ask_why(std::size_t n);
  /// What the operator does with a report.
  void take_report(std::size_t n);
  bool arrives(std::size_t from, std::size_t to);

  bool v6_;
  std::mt19937 random_;
  std::multimap<Instant, std::function<void()>> events_;
};

}  // namespace lbo::agent
