#include "tests/unit/agent/site.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace lbo::agent {
namespace {

using namespace std::chrono_literals;
using addresses::PeerState;

constexpr int kProxyPort = 80;

NeighborMessage reply_to(const NeighborMessage& request, const Mac& from) {
  return {NeighborMessage::Kind::Reply, request.address, from, request.asker};
}

}  // namespace

Site::Site(const Settings& settings) : nodes(settings.nodes), v6_(settings.v6), random_(settings.seed) {
  orders = {.balancer = "web/public", .drain_for = 2s, .bgp = settings.bgp};
  orders.groups.push_back({.id = "first", .addresses = {vip()}, .active_active = settings.active_active});
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    Node& node = nodes[n];
    node.name = std::to_string(n);
    node.self = ip(std::format("{}{}", v6_ ? "2001:db8::" : "198.51.100.", 11 + n));
    group().peers.push_back({node.name, PeerState::Serving, node.self});
    orders.members.push_back({node.name,
                              node.self,
                              {{.port = kProxyPort, .target_port = kProxyPort}},
                              addresses::ProxyCheck{.port = kProxyPort}});
  }
  for (std::size_t n = 0; n < nodes.size(); ++n) start(n);
}

Ip Site::vip(std::size_t number) const {
  return ip(v6_ ? std::format("2001:db8::f{:03x}", number) : std::format("198.51.100.{}", 200 + number));
}

Duration Site::up_to(Duration longest) {
  return Duration(1 + static_cast<Duration::rep>(random_() % static_cast<std::uint64_t>(longest.count())));
}

void Site::publish() {
  ++orders.generation;
  for (std::size_t n = 0; n < nodes.size(); ++n) send_orders(n);
}

void Site::send_orders(std::size_t n) {
  nodes[n].orders_at = std::max(nodes[n].orders_at, now + up_to(longest_orders_delay));
  tell(n, nodes[n].orders_at, input::Orders{{std::make_shared<const addresses::Orders>(orders)}});
}

void Site::set_state(std::size_t n, PeerState state) {
  for (addresses::Group& one : orders.groups) {
    auto peer = std::ranges::find(one.peers, nodes[n].name, &addresses::Peer::node);
    if (peer == one.peers.end()) peer = one.peers.insert(peer, {nodes[n].name, state, nodes[n].self, mac(n)});
    peer->state = state;
    peer->released_in = state == PeerState::Released ? orders.generation + 1 : 0;
  }
  publish();
}

void Site::set_proxy(std::size_t n, bool serves) {
  nodes[n].proxy_serves = serves;
  for (const auto& check : nodes[n].checks) tell(n, now, input::Checked{check, serves});
}

void Site::start(std::size_t n) {
  kill(n);
  Node& node = nodes[n];
  node.powered = true;
  node.departed.reset();
  node.agent.emplace(node.name, std::vector{cidr("198.51.100.192/26"), cidr("2001:db8::f000/116")});
  const Interface link{kLink, "eth0", mac(n), true, {{node.self, v6_ ? 64U : 24U}}};
  tell(n, now, input::Network{{{link}, kLink, kLink}});
  if (orders.bgp) tell(n, now + 50ms, input::Sessions{{{"router", "Established"}}});
  send_orders(n);
}

void Site::stop(std::size_t n, StopReason answer) {
  nodes[n].stop_answer = answer;
  tell(n, now, input::Stop{});
  later(n, now + 5ms, [this, n] { ask_why(n); });
}

void Site::ask_why(std::size_t n) {
  later(n, now + 1s, [this, n] { ask_why(n); });
  step(n, input::StopExplained{nodes[n].stop_answer});
}

void Site::kill(std::size_t n) {
  Node& node = nodes[n];
  ++node.run;
  node.agent.reset();
  node.checks.clear();
  node.routes.clear();
  on_path_change();
}

void Site::power_off(std::size_t n) {
  nodes[n].powered = false;
  nodes[n].connections.clear();
  nodes[n].kernel = std::make_shared<const KernelState>();
  kill(n);
}

void Site::run_for(Duration duration) {
  const Instant end = now + duration;
  while (true) {
    Instant next = events_.empty() ? Instant::max() : events_.begin()->first;
    std::optional<std::size_t> due;
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const Instant at = nodes[n].agent ? std::max(nodes[n].agent->deadline(), nodes[n].paused_until) : next;
      if (at < next) std::tie(next, due) = std::pair(at, n);
    }
    if (next > end) break;
    now = std::max(now, next);
    if (due) {
      step(*due, input::Woke{});
    } else {
      events_.extract(events_.begin()).mapped()();
    }
  }
  now = end;
}

bool Site::run_until(const std::function<bool()>& condition, Duration limit) {
  for (const Instant end = now + limit; !condition(); run_for(10ms)) {
    if (now >= end) return false;
  }
  return true;
}

std::vector<std::size_t> Site::announcers(const Ip& address) const {
  std::vector<std::size_t> found;
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    const std::optional<Machine>& agent = nodes[n].agent;
    const auto has_route = [&](const BgpRoutes& one) {
      return std::ranges::contains(one.addresses, address);
    };
    const auto answers = [&](const auto& entry) { return agent->announces(entry.second, address); };
    if (orders.bgp ? std::ranges::any_of(nodes[n].routes, has_route)
                   : agent && std::ranges::any_of(agent->groups(), answers)) {
      found.push_back(n);
    }
  }
  return found;
}

int Site::takeovers() const {
  return std::ranges::fold_left(nodes, 0, [](int sum, const Node& node) { return sum + node.takeovers; });
}

bool Site::receives(std::size_t n, int from_side) const {
  return nodes[n].powered && !nodes[n].deaf && nodes[n].side == from_side;
}

bool Site::arrives(std::size_t from, std::size_t to) {
  return from != to && receives(to, nodes[from].side) && below(100) >= loss_percent;
}

void Site::later(std::size_t n, Instant at, std::function<void()> action) {
  if (!nodes[n].agent) return;
  events_.emplace(at, [this, n, run = nodes[n].run, action = std::move(action)] {
    if (run != nodes[n].run) return;
    if (now < nodes[n].paused_until) return later(n, nodes[n].paused_until, action);
    action();
  });
}

void Site::tell(std::size_t n, Instant at, Input input) {
  later(n, at, [this, n, input = std::move(input)] { step(n, input); });
}

void Site::step(std::size_t n, Input input) {
  Node& node = nodes[n];
  Effects effects = node.agent->step(std::move(input), now);
  for (const PeerPacket& packet : effects.packets) send(n, packet);
  for (const Frame& frame : effects.frames) send(n, frame);
  if (effects.kernel) install(n, effects.kernel);
  count(n, effects);
  if (effects.checks) {
    node.checks = std::move(*effects.checks);
    set_proxy(n, node.proxy_serves);
  }
  if (effects.routes) {
    node.routes = std::move(*effects.routes);
    on_path_change();
  }
  node.takeovers +=
      static_cast<int>(std::ranges::count(effects.log, std::string_view("AddressHeld"), &LogLine::reason));
  if (effects.report) {
    node.report = std::move(effects.report);
    take_report(n);
  }
  node.departed = node.agent->finished();
  if (node.departed) kill(n);
}

void Site::take_report(std::size_t n) {
  const addresses::Orders before = orders;
  for (addresses::Group& one : orders.groups) {
    const addresses::GroupReport* const report = nodes[n].report->find(one.id);
    const auto peer = std::ranges::find(one.peers, nodes[n].name, &addresses::Peer::node);
    if (report == nullptr || peer == one.peers.end()) continue;
    if (report->mac) peer->mac = report->mac;
    if (report->holds && report->rival.empty()) one.holders = {peer->node};
    if (!report->holds) std::erase(one.holders, peer->node);
    if (report->holds && one.move_to == peer->node) one.move_to.clear();
    if (peer->state == PeerState::Released && report->drained_in == peer->released_in) one.peers.erase(peer);
  }
  if (orders != before) publish();
}

void Site::install(std::size_t n, const std::shared_ptr<const KernelState>& state) {
  nodes[n].kernel_at = std::max(nodes[n].kernel_at, now + up_to(longest_kernel_delay));
  later(n, nodes[n].kernel_at, [this, n, state] {
    if (nodes[n].kernel_result.error.empty()) nodes[n].kernel = state;
    on_path_change();
    step(n, input::Applied{state, nodes[n].kernel_result});
  });
}

void Site::count(std::size_t n, const Effects& effects) {
  input::Connections connections;
  for (const auto& [key, addresses] : effects.count_connections) {
    connections.open[key] = std::ranges::any_of(nodes[n].connections, [&](const auto& entry) {
      return std::ranges::contains(*addresses, entry.second);
    });
  }
  if (!connections.open.empty()) tell(n, now + 1ms, std::move(connections));
  if (effects.count_packets.empty()) return;
  // The client's packets reach whoever is on its side.
  const auto received = static_cast<std::uint64_t>(receives(n, 0) ? now.time_since_epoch().count() : 0);
  tell(n, now + 1ms, input::PacketCounts{{{kLink, received}}});
}

void Site::send(std::size_t from, const PeerPacket& packet) {
  const auto to =
      static_cast<std::size_t>(std::ranges::find(nodes, packet.channel.peer, &Node::self) - nodes.begin());
  if (nodes[to].drops_vrrp || packet.checksum != Checksum::Rfc9568 || !arrives(from, to)) return;
  Channel back = packet.channel;
  std::swap(back.self, back.peer);
  tell(to, now + up_to(longest_delay), input::FromPeer{back, packet.message});
}

void Site::send(std::size_t from, const Frame& frame) {
  if (frame.interface == kTunnelInterface) return send_through_tunnel(from, frame);
  const NeighborMessage& message = frame.message;
  const bool asks = message.kind == NeighborMessage::Kind::Request;
  const auto answer = [&](std::size_t by) {
    if (!nodes[from].deaf)
      tell(from, now + up_to(longest_delay), input::FromNeighbor{kLink, reply_to(message, mac(by))});
  };
  if (message.kind == NeighborMessage::Kind::Announcement) {
    announcements.push_back(now);
    if (nodes[from].side == 0 && below(100) >= loss_percent) client_cache[message.address] = from;
    on_path_change();
  }
  if (asks && frame.to == kBroadcast && suppresses_neighbors && client_cache.contains(message.address)) {
    return answer(client_cache.at(message.address));
  }
  if (asks && message.address == stranger && (frame.to == kBroadcast || frame.to == mac(kStranger)))
    answer(kStranger);
  for (std::size_t to = 0; to < nodes.size(); ++to) {
    if ((frame.to != kBroadcast && frame.to != mac(to)) || !arrives(from, to)) continue;
    if (asks && message.address == nodes[to].self) answer(to);
    tell(to, now + up_to(longest_delay), input::FromNeighbor{kLink, message});
  }
}

void Site::send_through_tunnel(std::size_t from, const Frame& frame) {
  const auto admits = [&](std::size_t n, std::size_t other) {
    const std::optional<Tunnel>& tunnel = nodes[n].kernel->tunnel;
    return tunnel && std::ranges::contains(std::views::values(tunnel->next_hops), nodes[other].self);
  };
  for (std::size_t to = 0; to < nodes.size(); ++to) {
    if (frame.to != tunnel_mac(nodes[to].self) || !admits(from, to) || !admits(to, from)) continue;
    if (!arrives(from, to) || !arrives(to, from)) continue;
    tell(from, now + up_to(longest_delay),
         input::FromNeighbor{kTunnelInterface, reply_to(frame.message, frame.to)});
  }
}

}  // namespace lbo::agent
