#include "operator/agent/core/group_rules.hpp"

#include <algorithm>
#include <format>

namespace lbo::agent {
namespace {

/// `own` is the node's own address.
std::vector<Translation> translations_on(const GroupConfig& config, std::string_view node, const Ip& own) {
  std::vector<Translation> translations;
  const addresses::Member* const member = config.orders->member(node);
  if (member == nullptr || config.group->services) return translations;
  for (const addresses::PortTarget& port : member->ports) {
    const auto host = std::ranges::find(port.hosts, own.is_v6(), &Ip::is_v6);
    if (!port.hosts.empty() && host == port.hosts.end()) continue;
    translations.push_back({port.protocol, port.port, port.hosts.empty() ? own : *host, port.target_port,
                            port.hosts.empty() && node == config.own->node});
  }
  return translations;
}

/// The peer that this node's own clients are better off with.
const PeerView* fitter_peer(const GroupConfig& config, const std::vector<PeerView>& peers, const Role& role) {
  if (role.fitness == Fitness::Serving) return nullptr;
  const auto found = std::ranges::find_if(peers, [&](const PeerView& peer) {
    if (peer.channel.peer.is_link_local()) return false;
    if (config.group->active_active) return peer.status.fitness_for(config.key) > role.fitness;
    return !role.announces && peer.channel.peer == role.holder;
  });
  return found == peers.end() ? nullptr : &*found;
}

std::vector<Ip> spread_of(const GroupConfig& config, const std::vector<PeerView>& peers, Fitness own) {
  std::vector<Ip> members;
  const Fitness best = best_fitness(config, peers, own);
  if (!config.group->active_active || config.orders->bgp || best == Fitness::Down) return members;
  for (const PeerView& peer : peers) {
    if (peer.status.fitness_for(config.key) == best) members.push_back(peer.channel.peer);
  }
  if (own == best && !members.empty()) members.push_back(config.placement.attachment->self);
  return members;
}

}  // namespace

std::optional<addresses::ProxyCheck> GroupConfig::check() const {
  const addresses::Member* const member = orders->member(own->node);
  if (group->services || !placement.attachment || member == nullptr || !member->check) return std::nullopt;
  addresses::ProxyCheck found = *member->check;
  if (!found.host) found.host = placement.attachment->local;
  return found;
}

std::optional<Ip> GroupConfig::node_address(std::string_view node) const {
  const addresses::Member* const member = orders->member(node);
  return member != nullptr ? member->node_address : std::nullopt;
}

std::vector<PeerView> view_peers(const GroupConfig& config, const PeerMonitor& monitor) {
  std::vector<PeerView> views;
  const std::optional<Attachment>& attachment = config.placement.attachment;
  for (const addresses::Peer& peer : config.group->peers) {
    if (!attachment || &peer == config.own || !peer.address || peer.address == attachment->self) continue;
    const bool routed = config.orders->bgp;
    const Channel channel{routed ? 0 : attachment->interface, attachment->self, *peer.address, routed};
    PeerView& view = views.emplace_back(&peer, channel, monitor.status(channel));
    if (!view.status.mac) view.status.mac = peer.mac;
  }
  std::ranges::sort(views, {}, [](const PeerView& view) { return std::string_view(view.peer->node); });
  return views;
}

void add_watches(const GroupConfig& config, const std::vector<PeerView>& peers, Fitness own,
                 std::map<Channel, PeerMonitor::Watch>& watches) {
  const std::optional<Ip> own_end = config.node_address(config.own->node);
  for (const PeerView& peer : peers) {
    PeerMonitor::Watch& watch = watches[peer.channel];
    watch.heartbeat = std::min<Duration>(watch.heartbeat, config.orders->heartbeat);
    watch.own_mac = config.placement.attachment->mac;
    if (peer.peer->mac) watch.mac = peer.peer->mac;
    watch.on_segment |= !config.tunnelled();
    if (const auto other_end = config.node_address(peer.peer->node);
        config.tunnelled() && own_end && other_end) {
      watch.tunnel = {tunnel_mac(*own_end), tunnel_mac(*other_end)};
    }
    if (config.group->active_active) watch.groups.push_back({config.key, own});
  }
}

Fitness best_fitness(const GroupConfig& config, const std::vector<PeerView>& peers, Fitness own) {
  for (const PeerView& peer : peers) own = std::max(own, peer.status.fitness_for(config.key).value_or(own));
  return own;
}

std::optional<Ip> next_hop(const GroupConfig& config, const PeerView& peer) {
  if (!peer.status.mac) return std::nullopt;
  if (!config.tunnelled()) return peer.channel.peer;
  const std::optional<Ip> own_end = config.node_address(config.own->node);
  const std::optional<Ip> other_end = config.node_address(peer.peer->node);
  if (!own_end || !other_end || own_end->is_v6() != other_end->is_v6()) return std::nullopt;
  return tunnel_hop(*other_end, peer.channel.peer.is_v6());
}

GroupRules group_rules(const GroupConfig& config, const std::vector<PeerView>& peers, const Role& role) {
  const Attachment& attachment = *config.placement.attachment;
  GroupRules rules{.key = config.key,
                   .services = config.group->services,
                   .routed = config.orders->bgp,
                   .addresses = config.addresses,
                   .attachment = attachment,
                   .accepts = role.serves || role.announces,
                   .ports = translations_on(config, config.own->node, attachment.local),
                   .spread = spread_of(config, peers, role.fitness),
                   .tunnelled = config.tunnelled()};
  if (const PeerView* const fitter = fitter_peer(config, peers, role)) {
    rules.peer_ports = translations_on(config, fitter->peer->node, fitter->channel.peer);
  }
  for (const PeerView& peer : peers) {
    rules.peer_addresses.push_back(peer.channel.peer);
    if (peer.status.mac) rules.peer_macs.push_back(*peer.status.mac);
    const std::optional<Ip> hop = next_hop(config, peer);
    if (!hop || !(rules.tunnelled ? peer.status.in_tunnel : peer.status.on_segment)) continue;
    rules.chain.push_back(*hop);
    if (peer.peer->node < config.own->node) ++rules.position;
  }
  return rules;
}

std::vector<addresses::Warning> group_warnings(const GroupConfig& config, const std::vector<PeerView>& peers,
                                               const KernelResult& kernel) {
  std::vector<addresses::Warning> warnings = config.placement.warnings;
  const auto warn_of = [&](std::string_view module, std::string reason, std::string_view loss) {
    if (!kernel.missing.contains(module)) return;
    warnings.push_back(
        {std::move(reason), std::format("its kernel lacks {}, so {}; load that module, or use a kernel "
                                        "that has it",
                                        module, loss)});
  };
  const std::string_view dup = config.group->addresses.front().is_v6() ? feature::kDup6 : feature::kDup4;
  constexpr std::string_view kBreaks = "a move resets open connections";
  warn_of(dup, "ConnectionsNotKept", kBreaks);
  if (config.tunnelled()) warn_of(feature::kVxlan, "ConnectionsNotKept", kBreaks);
  if (config.group->active_active && !config.orders->bgp) {
    for (const std::string_view module : {dup, feature::kHash}) {
      warn_of(module, "NotSpread", "it keeps all connections for itself while it holds an address");
    }
  }
  const auto blocked =
      std::ranges::find_if(peers, [](const PeerView& peer) { return peer.status.tunnel_blocked; });
  if (config.tunnelled() && blocked != peers.end() && !kernel.missing.contains(feature::kVxlan)) {
    warnings.push_back(
        {"TunnelBlocked", std::format("its tunnel to {} is blocked, so {}; allow UDP to agent.port "
                                      "between the members",
                                      blocked->peer->node, kBreaks)});
  }
  return warnings;
}

}  // namespace lbo::agent
