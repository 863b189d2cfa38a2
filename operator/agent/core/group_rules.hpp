#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "operator/addresses/api/orders.hpp"
#include "operator/agent/core/peers.hpp"

/// From one group's orders and its peers' status to what the kernel should do with its packets.
namespace lbo::agent {

/// One group's orders, as they concern this node.
struct GroupConfig {
  /// Owns what the next two point to.
  std::shared_ptr<const addresses::Orders> orders;
  const addresses::Group* group = nullptr;
  const addresses::Peer* own = nullptr;
  std::uint32_t key = 0;
  /// Its `usable` has moved to `addresses`.
  Placement placement;
  AddressList addresses;

  [[nodiscard]] bool tunnelled() const { return orders->bgp || group->active_active; }
  /// With active-active BGP every member that serves announces, so nobody is elected.
  [[nodiscard]] bool has_election() const { return !(orders->bgp && group->active_active); }
  /// With its host filled in.
  [[nodiscard]] std::optional<addresses::ProxyCheck> check() const;
  [[nodiscard]] std::optional<Ip> node_address(std::string_view node) const;
};

/// Another peer, which has an address.
struct PeerView {
  const addresses::Peer* peer = nullptr;
  Channel channel;
  PeerStatus status;
};

/// By name.
[[nodiscard]] std::vector<PeerView> view_peers(const GroupConfig& config, const PeerMonitor& monitor);
/// Adds what the group needs to know of its peers.
void add_watches(const GroupConfig& config, const std::vector<PeerView>& peers, Fitness own,
                 std::map<Channel, PeerMonitor::Watch>& watches);
/// Of this node and the peers whose hellos arrive.
[[nodiscard]] Fitness best_fitness(const GroupConfig& config, const std::vector<PeerView>& peers,
                                   Fitness own);
/// Where strays are sent to reach the peer. Absent if they cannot be.
[[nodiscard]] std::optional<Ip> next_hop(const GroupConfig& config, const PeerView& peer);

struct Role {
  Fitness fitness = Fitness::Down;
  bool serves = false;
  bool announces = false;
  /// The peer that holds the group, if one is known to.
  std::optional<Ip> holder;
};

/// The configuration has an attachment.
[[nodiscard]] GroupRules group_rules(const GroupConfig& config, const std::vector<PeerView>& peers,
                                     const Role& role);

/// What the kernel lacks for the group, or a firewall keeps from it.
[[nodiscard]] std::vector<addresses::Warning> group_warnings(const GroupConfig& config,
                                                             const std::vector<PeerView>& peers,
                                                             const KernelResult& kernel);

}  // namespace lbo::agent
