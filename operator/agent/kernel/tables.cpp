#include "operator/agent/kernel/tables.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include <netinet/in.h>
// After glibc's header, so that the kernel's leaves out what both define.
#include <linux/netfilter.h>

#include "operator/agent/core/steering.hpp"
#include "operator/agent/kernel/matches.hpp"

namespace lbo::agent {
namespace {

using nft::Is;
using nft::Matches;
using nft::Register;
using nft::Rule;
using nft::operator+;

/// Between conntrack (-200) and DNAT (-100).
constexpr std::int32_t kBeforeNat = -150;
/// A Service that names the address in `externalIPs` keeps its ports.
constexpr std::int32_t kAfterKubeProxyNat = -90;
/// After kube-proxy's own refusals (0), and after IPVS has taken its packets (99).
constexpr std::int32_t kAfterKubeProxy = 110;
/// A packet that another member would drop for its TTL is not sent there.
constexpr std::uint8_t kFewestHops = 2;

std::uint8_t protocol_number(const std::string& name) {
  if (name == "UDP") return IPPROTO_UDP;
  return name == "SCTP" ? IPPROTO_SCTP : IPPROTO_TCP;
}

Ip number_key(std::uint32_t number) {
  return Ip(bytes_of(number));
}

class TableBuilder {
 public:
  TableBuilder(bool v6, const TableSettings& settings)
      : v6_(v6),
        match_(v6),
        settings_(settings),
        can_copy_(!settings.missing.contains(v6 ? feature::kDup6 : feature::kDup4)),
        table_{match_.family(), std::string(kTableName)} {}

  nft::Table build(const KernelState& state) && {
    for (const GroupRules& group : state.groups) {
      if (group.is_v6() != v6_) continue;
      add_steering(group);
      add_passing_on(group);
      if (group.services) {
        add_addresses("services", group, "");
      } else {
        add_translation(group);
        add_refusal(group);
      }
    }
    add_base_chains(state);
    for (nft::Set& set : std::views::values(table_.sets)) std::ranges::sort(set.elements);
    return std::move(table_);
  }

 private:
  static std::string name_of(std::string_view job, const GroupRules& group) {
    return std::format("{}-{:08x}", job, group.key);
  }

  std::vector<Rule>& chain(std::string_view job, const GroupRules& group) {
    return table_.chains[name_of(job, group)].rules;
  }

  std::vector<Rule>& base_chain(const std::string& name, const nft::Hook& hook) {
    return table_.chains.try_emplace(name, nft::Chain{.hook = hook}).first->second.rules;
  }

  /// With a `job`, the set is a map that leads to the group's chain for it.
  void add_addresses(const std::string& name, const GroupRules& group, std::string_view job) {
    nft::Set& set = table_.sets[name];
    set.key = match_.address_type();
    set.value = job.empty() ? nft::Type::None : nft::Type::Verdict;
    const std::string target = job.empty() ? "" : name_of(job, group);
    for (const Ip& address : *group.addresses) set.elements.push_back({.key = address, .chain = target});
  }

  /// Where strays go, or 0 if they cannot.
  [[nodiscard]] int chain_interface(const GroupRules& group) const {
    if (!can_copy_) return 0;
    return group.tunnelled ? settings_.tunnel_interface : group.attachment.interface;
  }

  [[nodiscard]] bool has_hop(const GroupRules& group, std::size_t index) const {
    return index < group.chain.size() && chain_interface(group) != 0;
  }

  [[nodiscard]] Rule copy_to_hop(const GroupRules& group, std::size_t index) const {
    return {nft::load_value(Register::First, group.chain.at(index).bytes()),
            nft::load_value(Register::Second, bytes_of(chain_interface(group))), nft::duplicate()};
  }

  void add_steering(const GroupRules& group) {
    add_addresses("steer", group, "steer");
    std::vector<Rule>& rules = chain("steer", group);
    // The agent answers these from a packet socket, which has had its copy.
    if (v6_) rules.push_back(match_.neighbor_solicitation() + Rule{nft::drop()});
    rules.push_back(Matches::state(Matches::kEstablished | Matches::kRelated | Matches::kUntracked) +
                    Rule{nft::accept()});
    if (!group.spread.empty() && can_copy_ && !settings_.missing.contains(feature::kHash))
      rules.push_back(spread(group));

    // With nobody to pass strays to, conntrack may pick up again a connection that it has forgotten.
    if (has_hop(group, 0) || !group.accepts) {
      const Rule pass_on{nft::go_to(name_of("pass", group))};
      // Such a packet lies outside the window of a connection here, which the end of the chain would reset.
      if (settings_.picks_up_strays) {
        rules.push_back(Matches::state(Matches::kInvalid) + Matches::tcp_without_fin_or_reset() +
                        Rule{nft::drop()});
      }
      rules.push_back(Matches::tcp_without_syn() + pass_on);
      rules.push_back(match_.too_big() + pass_on);
    }
    // The client's next try finds the holder.
    if (!group.accepts) rules.push_back(Matches::arrives_on(group.attachment.interface) + Rule{nft::drop()});
  }

  /// A flow whose bucket is this node's own is in no map, and goes on to the next rule.
  Rule spread(const GroupRules& group) {
    std::vector<nft::Element> buckets;
    Packet content;
    for (const auto [bucket, member] : std::views::enumerate(steering_table(group.spread))) {
      content.append_range(member.bytes());
      if (member != group.attachment.self)
        buckets.push_back({number_key(static_cast<std::uint32_t>(bucket)), member});
    }
    const std::string map = std::format("spread-{:08x}", stable_hash(content));
    table_.sets[map] = {nft::Type::Number, match_.address_type(), std::move(buckets)};

    const int interface = group.attachment.interface;
    Rule rule = Matches::arrives_on(interface) + match_.hops_left(Is::Above, kFewestHops);
    // A peer has spread it already.
    for (const Mac& mac : group.peer_macs) rule = rule + Matches::from_mac(Is::Unequal, mac);
    return rule + match_.flow_hash(kBuckets) +
           Rule{nft::map_value(map), nft::load_value(Register::Second, bytes_of(interface)), nft::duplicate(),
                nft::drop()};
  }

  /// `pass` is for a stray from a client, and `next` for one from a peer.
  void add_passing_on(const GroupRules& group) {
    const Rule to_next{nft::go_to(name_of("next", group))};
    std::vector<Rule>& first = chain("pass", group);
    if (has_hop(group, 0)) {
      first.push_back(match_.hops_left(Is::AtMost, kFewestHops) + Rule{nft::drop()});
      const Rule arrives = Matches::arrives_on(chain_interface(group));
      if (group.tunnelled) first.push_back(arrives + to_next);
      for (const Mac& mac : group.peer_macs) {
        if (!group.tunnelled) first.push_back(arrives + Matches::from_mac(Is::Equal, mac) + to_next);
      }
      first.push_back(copy_to_hop(group, 0) + Rule{nft::drop()});
    } else {
      first.push_back(to_next);
    }

    std::vector<Rule>& next = chain("next", group);
    if (has_hop(group, group.position)) {
      next.push_back(copy_to_hop(group, group.position) + Rule{nft::drop()});
      return;
    }
    if (group.resets) {
      // A member's own packet travels the chain twice, and only one of the two starts at its head.
      for (const Ip& peer : group.peer_addresses) {
        if (has_hop(group, 0)) next.push_back(match_.from(peer) + Rule{nft::drop()});
      }
      next.push_back(match_.from(group.attachment.self) + Rule{nft::drop()});
      if (settings_.picks_up_strays) next.push_back(Matches::state(Matches::kInvalid) + Rule{nft::drop()});
      next.push_back(Matches::protocol(IPPROTO_TCP) + Rule{nft::reject_with_reset()});
    }
    next.push_back({nft::drop()});
  }

  /// With `by_route`, a UDP port goes to the address that the proxy's reply will come from.
  [[nodiscard]] std::vector<Rule> dnat_rules(const GroupRules& group, const std::vector<Translation>& ports,
                                             bool by_route) const {
    std::vector<Rule> rules;
    for (const Translation& port : ports) {
      const Rule test = Matches::to_port(protocol_number(port.protocol), port.port);
      const Rule action{
          nft::load_value(Register::Second, bytes_of(htons(static_cast<std::uint16_t>(port.target_port)))),
          nft::dnat(match_.family(), true)};
      if (by_route && port.any_address && port.protocol == "UDP") {
        rules.push_back(test + Rule{nft::load_reply_interface(), nft::map_value("sources")} + action);
      }
      rules.push_back(test + Rule{nft::load_value(Register::First, port.host.bytes())} + action);
    }
    rules.push_back(match_.echo_request() +
                    Rule{nft::load_value(Register::First, group.attachment.local.bytes()),
                         nft::dnat(match_.family(), false)});
    return rules;
  }

  void add_translation(const GroupRules& group) {
    const std::vector<Translation>& for_own_clients =
        group.peer_ports.empty() ? group.ports : group.peer_ports;
    add_addresses("dnat", group, "dnat");
    chain("dnat", group) = dnat_rules(group, group.accepts ? group.ports : for_own_clients,
                                      !settings_.missing.contains(v6_ ? feature::kFib6 : feature::kFib4));
    add_addresses("own", group, "own");
    std::vector<Rule>& own = chain("own", group);
    // This connection began before the node had these rules, and ends on a peer.
    own.push_back(Matches::tcp_without_syn() + Rule{nft::accept()});
    own.append_range(dnat_rules(group, for_own_clients, false));
  }

  void add_refusal(const GroupRules& group) {
    add_addresses("refuse", group, "refuse");
    std::vector<Rule>& rules = chain("refuse", group);
    const Rule own_connection = Matches::arrives_on(0) + Matches::tcp_without_syn();
    // The holder cannot find itself by ARP. The original goes on, since TCP would take a drop for a failed
    // send.
    rules.push_back(own_connection + (has_hop(group, 0) ? copy_to_hop(group, 0) : Rule()) +
                    Rule{nft::accept()});
    rules.push_back(Matches::tcp_without_syn() + Rule{nft::go_to(name_of("pass", group))});
    rules.push_back(Matches::protocol(IPPROTO_TCP) + Rule{nft::reject_with_reset()});
    rules.push_back({match_.port_unreachable()});
  }

  [[nodiscard]] Rule by_destination(const std::string& map) const {
    return {match_.destination(), nft::map_verdict(map)};
  }

  void add_base_chains(const KernelState& state) {
    const nft::Hook steering{"filter", NF_INET_PRE_ROUTING, kBeforeNat};
    const nft::Hook input{"filter", NF_INET_LOCAL_IN, kAfterKubeProxy};
    const nft::Hook output{"filter", NF_INET_LOCAL_OUT, kAfterKubeProxyNat};
    if (table_.sets.contains("steer")) base_chain("steer", steering).push_back(by_destination("steer"));
    if (table_.sets.contains("services")) {
      const Rule discard{nft::in_set("services"), nft::drop()};
      base_chain("forward", {"filter", NF_INET_FORWARD, kAfterKubeProxy})
          .push_back(Rule{match_.destination()} + discard);
      base_chain("input", input).push_back(Rule{match_.destination()} + discard);
      // The kernel sends a redirect before the packet reaches the forward hook.
      base_chain("output", output).push_back(match_.redirect() + discard);
    }
    if (table_.sets.contains("dnat")) {
      base_chain("translate", {"nat", NF_INET_PRE_ROUTING, kAfterKubeProxyNat})
          .push_back(by_destination("dnat"));
      base_chain("translate-own", {"nat", NF_INET_LOCAL_OUT, kAfterKubeProxyNat})
          .push_back(by_destination("own"));
      base_chain("refuse", {"filter", NF_INET_PRE_ROUTING, kAfterKubeProxyNat})
          .push_back(by_destination("refuse"));
      // The copies for other members are untracked.
      base_chain("output", output).push_back(Matches::state(~Matches::kUntracked) + by_destination("refuse"));
      nft::Set& sources = table_.sets["sources"] = {nft::Type::Interface, match_.address_type()};
      for (const auto& [interface, address] : state.sources) {
        if (address.is_v6() == v6_)
          sources.elements.push_back({number_key(static_cast<std::uint32_t>(interface)), address});
      }
    }
    if (!state.tunnel || settings_.tunnel_interface == 0) return;
    // The tunnel carries only packets for the addresses, and only from members.
    base_chain("steer", steering)
        .push_back(Matches::arrives_on(settings_.tunnel_interface) + Rule{nft::drop()});
    if (state.tunnel->self.is_v6() != v6_) return;
    nft::Set& members = table_.sets["members"] = {match_.address_type()};
    for (const Ip& member : std::set<Ip>(std::from_range, std::views::values(state.tunnel->next_hops))) {
      members.elements.push_back({member});
    }
    base_chain("input", input)
        .push_back(Matches::to_port(IPPROTO_UDP, settings_.tunnel_port) +
                   Rule{match_.source(), nft::not_in_set("members"), nft::drop()});
  }

  bool v6_;
  Matches match_;
  const TableSettings& settings_;
  bool can_copy_;
  nft::Table table_;
};

}  // namespace

nft::Table table_for(const KernelState& state, bool v6, const TableSettings& settings) {
  return TableBuilder(v6, settings).build(state);
}

}  // namespace lbo::agent
