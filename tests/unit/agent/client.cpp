#include "tests/unit/agent/client.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace lbo::agent {
namespace {

const GroupRules* rules_for(const KernelState& kernel, const Ip& address) {
  const auto found = std::ranges::find_if(kernel.groups, [&](const GroupRules& rules) {
    return std::ranges::contains(*rules.addresses, address);
  });
  return found == kernel.groups.end() ? nullptr : &*found;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Fate fate) {
  return out << std::array{"Served", "Lost", "Reset", "Bounced"}.at(static_cast<std::size_t>(fate));
}

Fate SiteClient::connect(const Ip& address) {
  const auto [fate, node] = send({++next_, address, true});
  if (fate == Fate::Served) open_[next_] = site_.nodes[node].connections[next_] = address;
  return fate;
}

void SiteClient::close_all() {
  for (std::size_t n = 0; n < site_.nodes.size(); ++n) close_on(n);
}

void SiteClient::close_on(std::size_t n) {
  for (const int connection : std::views::keys(site_.nodes[n].connections)) open_.erase(connection);
  site_.nodes[n].connections.clear();
}

std::map<Fate, int> SiteClient::send_all() const {
  std::map<Fate, int> fates;
  for (const auto& [connection, address] : open_) ++fates[send({connection, address}).first];
  return fates;
}

std::optional<std::size_t> SiteClient::first_hop(const Segment& segment) const {
  if (const auto cached = site_.client_cache.find(segment.address); cached != site_.client_cache.end()) {
    return cached->second;
  }
  // The router has BFD, and a hash that moves most flows when a next hop comes or goes.
  std::vector<std::size_t> hops = site_.announcers(segment.address);
  std::erase_if(hops, [&](std::size_t n) { return !site_.receives(n, 0); });
  return hops.empty() ? std::nullopt
                      : std::optional(hops[static_cast<std::size_t>(segment.connection) % hops.size()]);
}

std::optional<std::size_t> SiteClient::node_behind(std::size_t from, const GroupRules& rules,
                                                   const Ip& hop) const {
  const Site::Node& sender = site_.nodes[from];
  const Ip end = rules.tunnelled ? sender.kernel->tunnel->next_hops.at(hop) : hop;
  const auto receiver = std::ranges::find(site_.nodes, end, &Site::Node::self);
  const std::optional<Tunnel>& tunnel = receiver->kernel->tunnel;
  if (rules.tunnelled &&
      !(tunnel && std::ranges::contains(std::views::values(tunnel->next_hops), sender.self))) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(receiver - site_.nodes.begin());
}

std::pair<Fate, std::size_t> SiteClient::send(const Segment& segment) const {
  std::optional<std::size_t> at = first_hop(segment);
  std::optional<std::size_t> from;
  bool in_tunnel = false;
  for (std::size_t hops = 0; at && site_.receives(*at, 0); ++hops) {
    const Site::Node& node = site_.nodes[*at];
    const GroupRules* const rules = rules_for(*node.kernel, segment.address);
    if (node.connections.contains(segment.connection)) return {Fate::Served, *at};
    if (rules == nullptr && in_tunnel) break;
    if (rules == nullptr || hops > 2 * site_.nodes.size()) return {Fate::Bounced, *at};

    const bool from_peer = from && std::ranges::contains(rules->peer_macs, mac(*from));
    if (!rules->spread.empty() && !from_peer && !in_tunnel) {
      const Ip& member = rules->spread[static_cast<std::size_t>(segment.connection) % rules->spread.size()];
      if (member != node.self) {
        from = std::exchange(at,
                             std::ranges::find(site_.nodes, member, &Site::Node::self) - site_.nodes.begin());
        continue;
      }
    }
    if (segment.syn && !rules->accepts) break;
    if (segment.syn) return {node.proxy_serves ? Fate::Served : Fate::Reset, *at};

    const std::size_t index = (rules->tunnelled ? in_tunnel : from_peer) ? rules->position : 0;
    if (index >= rules->chain.size()) {
      return {rules->resets || (rules->chain.empty() && rules->accepts) ? Fate::Reset : Fate::Lost, *at};
    }
    in_tunnel = rules->tunnelled;
    from = std::exchange(at, node_behind(*at, *rules, rules->chain[index]));
  }
  return {Fate::Lost, 0};
}

}  // namespace lbo::agent
