#include "operator/addresses/status.hpp"

#include <algorithm>
#include <format>
#include <functional>

#include "operator/addresses/ability.hpp"
#include "operator/addresses/floating_status.hpp"
#include "operator/addresses/next_orders.hpp"
#include "operator/addresses/proxy_targets.hpp"
#include "operator/addresses/verdict.hpp"
#include "operator/api/text.hpp"

namespace lbo::addresses {
namespace {

constexpr std::size_t kFaultsShown = 3;

/// What the floating provider's part of the status is made from.
struct Findings {
  FloatingStatus floating;
  std::vector<api::Verdict> faults;
  std::vector<Ip> published;
  /// By reason, with the node that first gave it.
  std::map<std::string, std::string> warnings;
  /// What may be a mistake, or may be meant.
  std::string remark;
  std::optional<api::Verdict> backup;
  std::size_t held = 0;
};

void add_vip(ProvidersStatus& status, const std::string& vip) {
  if (!std::ranges::contains(status.vips, vip)) status.vips.push_back(vip);
}

void describe_external(const api::ExternalProvider& external, ProvidersStatus& status) {
  status.vips = external.vips;
  if (!external.vip.empty() && !std::ranges::contains(status.vips, external.vip)) {
    status.vips.insert(status.vips.begin(), external.vip);
  }
  if (status.vips.empty()) return;
  boost::json::object& json = status.statuses["external"].emplace_object();
  if (!external.vip.empty()) json["vip"] = external.vip;
  if (!external.vips.empty()) json["vips"] = boost::json::array(external.vips.begin(), external.vips.end());
}

void describe_ipvsdr(const api::IpvsdrProvider& ipvsdr, const FloatingStatus& floating,
                     ProvidersStatus& status) {
  const auto granted = [&](const std::string& text) {
    return Ip::parse(text).and_then(
        [&](const Ip& vip) { return floating.find(vip) != nullptr ? std::optional(vip) : std::nullopt; });
  };
  boost::json::array vips;
  std::optional<Ip> first = granted(ipvsdr.vip);
  for (const std::string& vip : ipvsdr.vips) {
    if (!first) first = granted(vip);
    if (granted(vip)) vips.emplace_back(vip);
  }
  if (!first) return;
  boost::json::object& json = status.statuses["ipvsdr"].emplace_object();
  json["vip"] = first->to_string();
  json["vrid"] = std::int64_t{vrid_of(*first)};
  if (!vips.empty()) json["vips"] = std::move(vips);
}

std::string subject_of(const Group& group) {
  const std::string first = group.addresses.front().to_string();
  return group.addresses.size() == 1 ? first
                                     : std::format("{} and {} more", first, group.addresses.size() - 1);
}

/// A holder keeps its time and reason for as long as it holds the address, whichever group that is in.
std::vector<Holder> holders_for(const Group& group, const VipStatus* stored, kube::Time now) {
  std::vector<Holder> holders;
  for (const std::string& node : group.holders) {
    holders.push_back({node, kube::format_time(now), group.reason});
    if (stored == nullptr) continue;
    const auto old = std::ranges::find(stored->holders, node, &Holder::node);
    if (old != stored->holders.end()) holders.back() = *old;
  }
  return holders;
}

void describe_vip(const Grant& grant, const Group& group, const Roster& roster, const FloatingStatus& stored,
                  kube::Time now, Findings& found) {
  const Agents& agents = roster.cluster().agents;
  VipStatus status{grant.vip, grant.interface, grant.active_active, grant.retiring, group.peers};
  for (const Peer& peer : group.peers) {
    const GroupReport* const report = agents.report(peer.node, group.id);
    if (report != nullptr && report->draining && roster.cluster().is_ready(peer.node)) {
      status.draining.push_back(peer.node);
    }
  }
  std::optional<Fault> fault;
  if (auto withheld = address_faults(group, agents).extract(grant.vip)) {
    fault = std::move(withheld.mapped());
  } else {
    fault = group_fault(group, grant.vip.to_string(), roster);
    status.holders = holders_for(group, stored.find(grant.vip), now);
  }
  if (!fault || !fault->not_ours) found.published.push_back(grant.vip);
  if (fault) found.faults.push_back(std::move(fault->verdict));
  found.floating.addresses.push_back(std::move(status));
}

api::Verdict no_backup(const Group& group, const Roster& roster) {
  std::vector<std::string> causes;
  bool is_starting = false;
  for (const std::string& node : roster.names()) {
    if (node == group.holders.front()) continue;
    const Ability ability = can_hold(group, roster.bgp(), node, roster.cluster().agents);
    is_starting = is_starting || (!roster.is_down(node) && ability.answer != Ability::Answer::No);
    causes.push_back(std::format("{}: {}", node,
                                 roster.is_down(node)  ? "it is down"
                                 : ability.why.empty() ? "its proxy does not serve"
                                                       : ability.why));
  }
  return {false, "NoBackup",
          std::format("no other member could take over {}; {}", subject_of(group),
                      causes.empty() ? "give the load balancer a second node on its segment"
                                     : api::sample_of(causes, "; ", kFaultsShown)),
          is_starting};
}

void describe_groups(const Orders& orders, const Roster& roster, Findings& found) {
  const Agents& agents = roster.cluster().agents;
  const auto& announced = roster.cluster().services_of(orders.balancer).announced;
  for (const Group& group : orders.groups) {
    found.held += group.addresses.size();
    if (group.services) {
      for (auto& [address, fault] : address_faults(group, agents))
        found.faults.push_back(std::move(fault.verdict));
      if (auto fault = group_fault(group, subject_of(group), roster))
        found.faults.push_back(std::move(fault->verdict));
    }
    for (const Peer& peer : group.peers) {
      const GroupReport* const report = agents.report(peer.node, group.id);
      if (report == nullptr || peer.state == PeerState::Released) continue;
      for (const Warning& warning : report->warnings) {
        found.warnings.try_emplace(warning.reason, std::format("{}: {}", peer.node, warning.detail));
      }
    }
    // How many backups an address with Local endpoints has is up to its Service.
    const auto service = announced.find(group.addresses.front());
    if (group.holders.empty() || (service != announced.end() && service->second)) continue;
    const auto backups = static_cast<std::int64_t>(count_backups(group, roster));
    if (found.floating.backups && *found.floating.backups <= backups) continue;
    found.floating.backups = backups;
    found.backup = backups == 0
                       ? no_backup(group, roster)
                       : api::Verdict{true, "BackupReady", "another member could take over each address"};
  }
}

/// A pod from before the spec was refused may still bind a vip, and so may one for `ipvsdr`.
void describe_ports(const api::LoadBalancer& balancer, const Orders& orders, const Pool& pool,
                    Findings& found) {
  for (const Member& member : orders.members) {
    for (const PortTarget& target : member.ports) {
      if (target.hosts.empty() || found.floating.find(target.hosts.front()) == nullptr) continue;
      found.faults.insert(found.faults.begin(),
                          {false, "ProxyBindsAddress",
                           std::format("the proxy on {} {}", member.node,
                                       api::binds_vip(target.hosts.front(), target.target_port))});
      return;
    }
  }
  if (balancer.invalid || !balancer.providers.floating || balancer.providers.floating->ports.empty()) return;
  if (const auto ports = ProxyTargets(balancer, pool.pods).undeclared_ports(); !ports.empty()) {
    found.remark = std::format(
        "spec.providers.floating.ports: the proxy declares no port {}; unless something "
        "else on the nodes listens there, correct targetPort",
        api::sample_of(ports));
  }
}

/// While an address is retiring, its successors are published only once they are held.
void publish_only_what_works(Findings& found) {
  const std::vector<VipStatus>& addresses = found.floating.addresses;
  std::vector<std::string> retiring;
  for (const VipStatus& one : addresses) {
    if (one.retiring) retiring.push_back(one.vip.to_string());
  }
  if (retiring.empty()) return;
  std::erase_if(found.published, [&](const Ip& vip) {
    const VipStatus& one = *found.floating.find(vip);
    return !one.retiring && one.holders.empty();
  });
  if (found.faults.empty()) return;
  found.faults.front().message += std::format(". Until then it keeps {}", api::sample_of(retiring));
}

void describe_services(const api::LoadBalancer& balancer, const FloatingStatus& stored,
                       const Cluster& cluster, Findings& found) {
  const auto& floating = balancer.providers.floating;
  const bool frozen = cluster.is_frozen(balancer);
  if (!frozen && !(floating && floating->services)) return;
  found.floating.services = stored.services;
  if (frozen) return;
  if (cluster.services_state == ServicesState::Unreadable) {
    found.faults.push_back(
        {false, "ServicesUnreadable",
         "the operator may not list and watch Services, EndpointSlices or Namespaces; upgrade "
         "the chart, or grant it those rights"});
  }
  if (cluster.services_state != ServicesState::Known) {
    if (!stored.services) found.faults.push_back(api::Verdict::progressing("reading the Services"));
    return;
  }
  const ServiceAddresses& services = cluster.services_of(balancer.key());
  const std::vector<net::Range> ranges = service_ranges(balancer, cluster.options);
  found.floating.services = {
      services.assigned,
      cluster.allocator.available(ranges, false) + cluster.allocator.available(ranges, true),
      services.pending};
}

Findings examine(const api::LoadBalancer& balancer, const Pool& pool, const Cluster& cluster,
                 kube::Time now) {
  const FloatingStatus stored = FloatingStatus::read(balancer.status);
  auto [granted, refusals] = grant(balancer, cluster);
  Findings found{.floating = {.announce = announce_of(balancer, cluster)}, .faults = std::move(refusals)};
  if (found.floating.announce == api::Announce::None) {
    for (const Grant& one : granted) {
      found.floating.addresses.push_back({.vip = one.vip, .retiring = one.retiring});
      found.published.push_back(one.vip);
    }
  } else if (needs_agents(balancer, cluster)) {
    const Orders orders = next_orders(balancer, granted, pool, cluster, {now});
    const Roster roster(pool, orders.groups, orders.bgp, cluster);
    found.floating.heartbeat = orders.heartbeat;
    found.floating.drain_for = orders.drain_for;
    for (const Grant& one : granted) {
      const auto group = std::ranges::find_if(orders.groups, [&](const Group& any) {
        return !any.services && std::ranges::contains(any.addresses, one.vip);
      });
      describe_vip(one, *group, roster, stored, now, found);
    }
    describe_groups(orders, roster, found);
    describe_ports(balancer, orders, pool, found);
    publish_only_what_works(found);
    if (orders.groups.empty() && balancer.nodes.empty()) {
      found.faults.push_back({false, "NoHolder",
                              "no node could hold a Service's address; give the load balancer some with "
                              "spec.nodes.names or spec.nodes.selector"});
    }
  } else {
    return found;
  }
  describe_services(balancer, stored, cluster, found);
  return found;
}

/// The providers that nothing runs.
std::vector<api::Verdict> not_run(const api::Providers& providers, bool agent_enabled) {
  std::vector<api::Verdict> faults;
  if (providers.floating && providers.floating->announce != api::Announce::None && !agent_enabled) {
    faults.push_back({false, "AgentDisabled",
                      "spec.providers.floating needs the agent; set the chart's agent.enabled=true and "
                      "agent.allowedRanges"});
  }
  std::vector<std::string> others = providers.others;
  if (agent_enabled) std::erase(others, "ipvsdr");
  if (!others.empty()) {
    faults.push_back(
        {false, "NotSupported",
         std::format("spec.providers: {} is stored but not run. Provide the address by other means "
                     "and name it in spec.providers.external",
                     api::sample_of(others))});
  }
  return faults;
}

api::Verdict summed_up(Findings& found) {
  std::ranges::stable_partition(found.faults, std::not_fn(&api::Verdict::under_way));
  if (!found.faults.empty()) {
    std::vector<std::string> messages;
    messages.reserve(found.faults.size());
    for (const api::Verdict& fault : found.faults) messages.push_back(fault.message);
    const api::Verdict& first = found.faults.front();
    return {false, first.reason, api::sample_of(messages, ". ", kFaultsShown), first.under_way};
  }
  if (found.floating.announce == api::Announce::None) {
    return {true, "AddressesAssigned", "the addresses are given out, for something else to announce"};
  }
  if (found.floating.services) return {true, "AddressesHeld", "every address that is given out is held"};
  if (found.floating.announce == api::Announce::Bgp)
    return {true, "AddressesHeld", "every address is announced"};
  return {true, "AddressesHeld",
          found.held == 1 ? "the address has one holder"
                          : std::format("{} addresses have one holder each", found.held)};
}

/// A note leaves the condition true, and gives it its reason.
void add_note(api::Verdict& verdict, const std::string& reason, const std::string& message) {
  if (verdict.ok && verdict.reason == "AddressesHeld") verdict.reason = reason;
  verdict.message += ". " + message;
}

}  // namespace

ProvidersStatus providers_status(const api::LoadBalancer& balancer, const Pool& pool, const Cluster& cluster,
                                 kube::Time now) {
  const api::Providers& providers = balancer.providers;
  const bool runs_ipvsdr = providers.ipvsdr && cluster.options.agent_enabled;
  ProvidersStatus status;
  if (providers.external) describe_external(*providers.external, status);

  Findings found = has_floating_address(balancer) ? examine(balancer, pool, cluster, now) : Findings();
  const bool runs = !found.floating.addresses.empty() || found.floating.services;
  status.hides_nodes = !found.floating.addresses.empty() || runs_ipvsdr ||
                       (providers.floating && !providers.floating->vips.empty());
  status.backup = found.backup;
  for (const Ip& vip : found.published) add_vip(status, vip.to_string());
  if (runs) {
    status.statuses["floating"] = found.floating.to_json();
    if (runs_ipvsdr) describe_ipvsdr(*providers.ipvsdr, found.floating, status);
  } else if (found.faults.empty() && cluster.options.agent_enabled && (providers.floating || runs_ipvsdr)) {
    found.faults.push_back({false, "NoAddress",
                            std::format("spec.providers.{}.vips: is empty; name an address",
                                        providers.floating ? "floating" : "ipvsdr")});
  }
  found.faults.append_range(not_run(providers, cluster.options.agent_enabled));
  if (!runs && found.faults.empty()) return status;

  api::Verdict ready = summed_up(found);
  for (const auto& [reason, message] : found.warnings) add_note(ready, reason, message);
  if (runs_ipvsdr && !providers.ipvsdr->ignored.empty()) {
    add_note(ready, "SettingsIgnored",
             std::format("spec.providers.ipvsdr: stored but not acted on: {}",
                         api::sample_of(providers.ipvsdr->ignored)));
  }
  if (!found.remark.empty()) ready.message += ". " + found.remark;
  status.ready = std::move(ready);
  return status;
}

}  // namespace lbo::addresses
