#include "operator/agent/core/attachment.hpp"

#include <algorithm>
#include <expected>
#include <format>
#include <tuple>

namespace lbo::agent {
namespace {

using addresses::Problem;

constexpr std::string_view kDefaultInterface = "default";

template <class... Arguments>
std::unexpected<Refusal> refuse(Problem problem, std::format_string<Arguments...> detail,
                                Arguments&&... arguments) {
  return std::unexpected(Refusal{problem, std::format(detail, std::forward<Arguments>(arguments)...)});
}

template <class Value>
const Interface* interface_with(const HostNetwork& network, Value Interface::* field, const Value& value) {
  const auto found = std::ranges::find(network.interfaces, value, field);
  return found == network.interfaces.end() ? nullptr : &*found;
}

bool is_ipv6_link_local(const Ip& address) {
  return address.is_v6() && address.is_link_local();
}

/// One of the node's addresses, with its subnet.
struct OwnAddress {
  const Interface* interface;
  net::Cidr cidr;
  net::Range subnet;
};

/// Chooses interfaces for the addresses of one group.
class InterfaceChooser {
 public:
  InterfaceChooser(const addresses::Group& group, bool bgp, const HostNetwork& network,
                   const std::vector<net::Cidr>& allowed_ranges)
      : group_(group),
        bgp_(bgp),
        v6_(group.addresses.front().is_v6()),
        network_(network),
        allowed_(allowed_ranges) {
    for (const Interface& interface : network.interfaces) {
      if (group.services && interface.name == kIpvsInterface) continue;
      for (const net::Cidr& own : interface.addresses) {
        if (own.address.is_v6() != v6_ || is_ipv6_link_local(own.address)) continue;
        own_.push_back({&interface, own, {own.first(), own.last()}});
      }
    }
    if (bgp || !group.interface.empty()) named_ = named_interface();
  }

  [[nodiscard]] std::expected<const Interface*, Refusal> choose(const Ip& address) const {
    if (!address.is_global_unicast() || !net::any_contains(allowed_, address)) {
      return refuse(Problem::NotAllowed,
                    "it is outside the agent's allowed ranges; add its range to agent.allowedRanges");
    }
    for (const OwnAddress& own : own_) {
      if (own.cidr.address == address) {
        return refuse(Problem::OwnAddress,
                      "it is an address of its interface {}; remove it there, or choose a free one",
                      own.interface->name);
      }
      if (own.interface->mac && own.subnet.contains(address) && own.cidr.reserves(address)) {
        return refuse(Problem::NotAllowed, "it is the network or broadcast address of {}; choose another",
                      own.cidr.to_string());
      }
    }
    if (named_) return *named_;
    if (const OwnAddress* const own = narrowest_subnet(address, nullptr)) return own->interface;
    return refuse(
        Problem::NoInterface,
        "no Ethernet interface has a subnet that holds it; choose an address of the nodes' subnet, or "
        "set spec.providers.floating.interface to the link that it arrives on: a name, or default");
  }

  [[nodiscard]] Attachment attach(const Ip& address, const Interface& interface) const {
    const OwnAddress* const own = narrowest_subnet(address, &interface);
    const std::optional<Ip> self = own != nullptr ? own->cidr.address : source_address(interface, v6_);
    if (self) return {interface.index, interface.mac.value_or(Mac()), *self, *self};
    const auto link_local =
        std::ranges::find_if(interface.addresses, is_ipv6_link_local, &net::Cidr::address);
    return {interface.index, *interface.mac, link_local->address, routable_address()->cidr.address};
  }

 private:
  /// Prefers a running link.
  [[nodiscard]] const OwnAddress* narrowest_subnet(const Ip& address, const Interface* only) const {
    const auto merit = [](const OwnAddress& own) {
      return std::tuple(own.interface->running, own.cidr.prefix);
    };
    const OwnAddress* best = nullptr;
    for (const OwnAddress& own : own_) {
      if (!own.interface->mac || (only != nullptr && own.interface != only) || !own.subnet.contains(address))
        continue;
      if (best == nullptr || merit(own) > merit(*best)) best = &own;
    }
    return best;
  }

  [[nodiscard]] const OwnAddress* routable_address() const {
    const auto found = std::ranges::find_if(own_, [](const OwnAddress& own) {
      return own.cidr.address.is_global_unicast() && own.interface->name != kIpvsInterface;
    });
    return found == own_.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::expected<const Interface*, Refusal> named_interface() const {
    const int version = v6_ ? 6 : 4;
    if (!group_.interface.empty() && group_.interface != kDefaultInterface) {
      if (const Interface* const named = interface_with(network_, &Interface::name, group_.interface)) {
        return checked(*named);
      }
      return refuse(
          Problem::NoInterface,
          "it has no interface {}; correct spec.providers.floating.interface. Where the members' names "
          "differ, leave it out or set it to default",
          group_.interface);
    }
    const Interface* found = interface_with(network_, &Interface::index, network_.default_interface(v6_));
    // Routes that are learnt by BGP need no default route, only an address to be their next hop.
    const OwnAddress* const routable = routable_address();
    if (bgp_ && routable != nullptr && (found == nullptr || !source_address(*found, v6_)))
      found = routable->interface;
    if (found != nullptr) return checked(*found);
    return refuse(
        Problem::NoInterface,
        "it has no IPv{} default route; add one, or name the interface in spec.providers.floating.interface",
        version);
  }

  [[nodiscard]] std::expected<const Interface*, Refusal> checked(const Interface& interface) const {
    const Interface* const master = interface_with(network_, &Interface::index, interface.master);
    if (master != nullptr && master->kind != "vrf") {
      return refuse(Problem::NoInterface,
                    "its interface {} is a port of {}; set spec.providers.floating.interface to {}",
                    interface.name, master->name, master->name);
    }
    if (!bgp_ && !interface.mac) {
      return refuse(
          Problem::NoInterface,
          "its interface {} is not Ethernet, so nobody there asks who has an address; use announce: BGP",
          interface.name);
    }
    if (!bgp_ && interface.kind == "ipvlan") {
      return refuse(
          Problem::NoInterface,
          "its interface {} is an ipvlan, which receives only its own addresses; name its parent, or use a "
          "macvlan",
          interface.name);
    }
    const bool link_local_will_do =
        v6_ && !bgp_ && routable_address() != nullptr &&
        std::ranges::any_of(interface.addresses, is_ipv6_link_local, &net::Cidr::address);
    if (source_address(interface, v6_) || link_local_will_do) return &interface;
    return refuse(
        Problem::NoInterface,
        "its interface {} has no IPv{} address; give each member one there, from one subnet, which may be "
        "private, and a route to the clients",
        interface.name, v6_ ? 6 : 4);
  }

  const addresses::Group& group_;
  bool bgp_;
  bool v6_;
  const HostNetwork& network_;
  const std::vector<net::Cidr>& allowed_;
  std::vector<OwnAddress> own_;
  /// Absent if each address's subnet chooses.
  std::optional<std::expected<const Interface*, Refusal>> named_;
};

/// What is wrong with the link that a group is to be announced on.
void check_link(const addresses::Group& group, bool bgp, const HostNetwork& network,
                const Interface& interface, Placement& placement) {
  if (!interface.running) {
    placement.refusal = {Problem::LinkDown,
                         std::format("its interface {} is down; check the link", interface.name)};
  }
  if (bgp || group.addresses.front().is_v6()) return;
  const bool ipvs = interface_with(network, &Interface::name, std::string(kIpvsInterface)) != nullptr;
  if (group.services && ipvs && !interface.strict_arp) {
    placement.refusal = {
        Problem::NoStrictArp,
        "kube-proxy's IPVS mode has every node answer ARP for it; set ipvs.strictARP: true in "
        "kube-proxy's configuration, and restart kube-proxy"};
  }
  if (interface.strict_rp_filter && !interface.has_default_route && network.default_v4 != 0) {
    placement.warnings.push_back(
        {"ReturnPath",
         std::format("rp_filter drops clients from beyond the subnet of {0}, since the default route leaves "
                     "by another "
                     "interface; route what comes from the node's address on {0} out of {0}, or set "
                     "net.ipv4.conf.{0}.rp_filter to 2",
                     interface.name)});
  }
}

}  // namespace

Placement place(const addresses::Group& group, bool bgp, const HostNetwork& network,
                const std::vector<net::Cidr>& allowed_ranges) {
  const InterfaceChooser chooser(group, bgp, network, allowed_ranges);
  Placement placement;
  const Interface* link = nullptr;
  for (const Ip& address : group.addresses) {
    auto chosen = chooser.choose(address);
    if (chosen && link != nullptr && *chosen != link) {
      chosen = refuse(Problem::OtherSegment, "it is on {}, and the rest of its group on {}", (*chosen)->name,
                      link->name);
    }
    if (chosen) {
      link = *chosen;
      placement.usable.push_back(address);
    } else if (placement.faults.size() < addresses::kMostFaults) {
      placement.faults.push_back({address, chosen.error().problem, std::move(chosen.error().detail)});
    }
  }
  if (link == nullptr) {
    placement.refusal = {placement.faults.front().problem, placement.faults.front().detail};
    return placement;
  }
  placement.attachment = chooser.attach(placement.usable.front(), *link);
  check_link(group, bgp, network, *link, placement);
  return placement;
}

std::vector<net::Cidr> subnets_within(const HostNetwork& network,
                                      const std::vector<net::Cidr>& allowed_ranges) {
  std::vector<net::Cidr> subnets;
  for (const Interface& interface : network.interfaces) {
    if (!interface.mac || interface.name == kIpvsInterface) continue;
    for (const net::Cidr& own : interface.addresses) {
      const net::Cidr subnet{own.first(), own.prefix};
      const bool overlaps = std::ranges::any_of(allowed_ranges, [&](const net::Cidr& range) {
        return range.contains(subnet.address) || subnet.contains(range.address);
      });
      if (overlaps && !own.address.is_link_local() && !std::ranges::contains(subnets, subnet))
        subnets.push_back(subnet);
    }
  }
  std::ranges::sort(subnets);
  return subnets;
}

std::optional<Ip> source_address(const Interface& interface, bool v6) {
  for (const net::Cidr& own : interface.addresses) {
    if (own.address.is_v6() == v6 && !is_ipv6_link_local(own.address)) return own.address;
  }
  return std::nullopt;
}

}  // namespace lbo::agent
