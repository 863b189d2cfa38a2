#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "operator/agent/core/departure.hpp"
#include "operator/agent/core/group.hpp"
#include "operator/agent/core/responder.hpp"
#include "operator/agent/core/route_table.hpp"

namespace lbo::agent {

/// What a driver can tell the machine.
namespace input {

/// Those of all load balancers.
struct Orders {
  std::vector<std::shared_ptr<const addresses::Orders>> all;
};
struct Network {
  HostNetwork network;
};
/// The answer to the latest `Effects::kernel` that the driver has got round to, or to a repair of it.
struct Applied {
  std::shared_ptr<const KernelState> state;
  KernelResult result;
};
struct Checked {
  addresses::ProxyCheck check;
  bool serves = false;
};
struct FromPeer {
  Channel channel;
  PeerMessage message;
};
struct FromNeighbor {
  int interface = 0;
  NeighborMessage message;
};
/// By group: whether any TCP connection is open.
struct Connections {
  std::map<std::uint32_t, bool> open;
};
/// By interface: the packets that it has received.
struct PacketCounts {
  std::map<int, std::uint64_t> received;
};
struct Sessions {
  std::vector<addresses::Session> sessions;
};
struct Stop {};
struct StopExplained {
  StopReason reason = StopReason::NoAnswer;
};
/// `Machine::deadline` has come.
struct Woke {};

}  // namespace input

using Input = std::variant<input::Orders, input::Network, input::Applied, input::Checked, input::FromPeer,
                           input::FromNeighbor, input::Connections, input::PacketCounts, input::Sessions,
                           input::Stop, input::StopExplained, input::Woke>;

/// The whole agent, with no I/O and no clock. It does nothing until it has had orders and the network.
class Machine {
 public:
  Machine(std::string node, std::vector<net::Cidr> allowed_ranges);

  Effects step(Input input, Instant now);
  [[nodiscard]] Instant deadline() const;

  /// Why a rollout must not go on to the next node yet, if so.
  [[nodiscard]] std::optional<std::string> unready() const;
  /// Set once the agent may exit.
  [[nodiscard]] std::optional<Departure> finished() const;
  [[nodiscard]] const std::map<std::uint32_t, Group>& groups() const { return groups_; }
  [[nodiscard]] bool announces(const Group& group, const Ip& address) const;

 private:
  /// Each says whether `update` is due.
  bool take(input::Orders& input, Instant now, Effects& effects);
  bool take(input::Network& input, Instant now, Effects& effects);
  bool take(input::Applied& input, Instant now, Effects& effects);
  bool take(input::Checked& input, Instant now, Effects& effects);
  bool take(input::FromPeer& input, Instant now, Effects& effects);
  bool take(input::FromNeighbor& input, Instant now, Effects& effects);
  bool take(input::Connections& input, Instant now, Effects& effects);
  bool take(input::PacketCounts& input, Instant now, Effects& effects);
  bool take(input::Sessions& input, Instant now, Effects& effects);
  bool take(input::Stop& input, Instant now, Effects& effects);
  bool take(input::StopExplained& input, Instant now, Effects& effects);
  bool take(input::Woke& input, Instant now, Effects& effects);

  void configure(Instant now);
  void on_traffic(int interface, Instant now);
  void update(Instant now, Effects& effects);
  void update_exit(Instant now, Effects& effects);
  void update_watches(Instant now, Effects& effects);
  void update_kernel(Effects& effects);
  void update_responder(Instant now);
  void update_report(Instant now, Effects& effects);
  void request_counts(Instant now, Effects& effects);
  void log_changes(const Group& group, const addresses::GroupReport& report, Effects& effects);
  [[nodiscard]] KernelState wanted_kernel_state() const;
  [[nodiscard]] Responder::Sender sender_of(const Mac& mac) const;
  [[nodiscard]] bool has_group_that(bool (Group::*predicate)() const) const;

  std::string node_;
  std::vector<net::Cidr> allowed_ranges_;
  std::optional<std::vector<std::shared_ptr<const addresses::Orders>>> orders_;
  std::optional<HostNetwork> network_;
  /// Some orders list this node as a member, if perhaps as no group's peer.
  bool named_ = false;
  std::set<Mac> member_macs_;
  std::vector<addresses::Session> sessions_;
  NodeFacts facts_;

  std::map<std::uint32_t, Group> groups_;
  /// When the orders dropped this node from a group that it had drained. It goes on passing strays for a
  /// moment, since its peers may get those orders later.
  std::map<std::uint32_t, Instant> left_at_;
  PeerMonitor peers_;
  Responder responder_;
  std::map<int, std::uint64_t> received_;
  Instant update_at_ = Instant::max();
  Instant count_connections_at_;
  Instant count_packets_at_;

  // What the drivers were last told.
  std::set<addresses::ProxyCheck> checks_;
  std::shared_ptr<const KernelState> kernel_;
  bool kernel_answered_ = false;
  /// By group. They follow the kernel's state, so they outlast a group whose addresses move to another.
  std::map<std::uint32_t, Responder::Group> answered_;
  RouteTable routes_;
  std::optional<addresses::NodeReport> report_;
  /// By group: what the log last said.
  std::map<std::uint32_t, std::pair<bool, std::string>> logged_;

  std::optional<Instant> stopped_at_;
  std::optional<Instant> drained_at_;
  DepartureJudge judge_;
};

}  // namespace lbo::agent
