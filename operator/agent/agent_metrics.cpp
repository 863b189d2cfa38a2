#include "operator/agent/agent_metrics.hpp"

#include <ranges>

#include "operator/agent/kernel/links.hpp"

namespace lbo::agent {
namespace {

constexpr runtime::Metrics::Name kHolding{"lb_operator_agent_holding",
                                          "1 if this node holds the floating address, else 0."};
constexpr runtime::Metrics::Name kForwarding{
    "lb_operator_agent_forwarding_targets",
    "Peers to which this holder passes the packets of connections that it does not have."};
constexpr runtime::Metrics::Name kServiceAddresses{"lb_operator_agent_service_addresses",
                                                   "Services' addresses that this node holds."};
constexpr runtime::Metrics::Name kEntries{
    "lb_operator_agent_conntrack_entries",
    "Entries in the node's conntrack table. Each connection to an address takes one."};
constexpr runtime::Metrics::Name kEntryLimit{
    "lb_operator_agent_conntrack_limit",
    "The size of the node's conntrack table. A full one drops new connections."};

/// Gives the `vips` that now have series.
std::set<Ip> measure_addresses(runtime::Metrics& metrics, const Machine& machine) {
  std::set<Ip> vips;
  double services = 0;
  for (const Group& group : std::views::values(machine.groups())) {
    for (const Ip& address : group.config().group->addresses) {
      const bool holds = machine.announces(group, address);
      if (group.config().group->services) {
        services += holds ? 1 : 0;
        continue;
      }
      const runtime::MetricLabels labels{{"vip", address.to_string()}};
      metrics.gauge(kHolding, labels).Set(holds ? 1 : 0);
      metrics.gauge(kForwarding, labels)
          .Set(holds && group.rules() ? static_cast<double>(group.rules()->chain.size()) : 0);
      vips.insert(address);
    }
  }
  metrics.gauge(kServiceAddresses).Set(services);
  return vips;
}

}  // namespace

void export_metrics(runtime::Metrics& metrics, const Machine& machine) {
  metrics.before_scrape([&metrics, &machine, exported = std::set<Ip>()]() mutable {
    for (const Ip& vip : std::exchange(exported, measure_addresses(metrics, machine))) {
      if (exported.contains(vip)) continue;
      for (const auto& name : {kHolding, kForwarding}) metrics.remove_gauge(name, {{"vip", vip.to_string()}});
    }
    metrics.gauge(kEntries).Set(
        static_cast<double>(read_net_setting("netfilter/nf_conntrack_count").value_or(0)));
    metrics.gauge(kEntryLimit)
        .Set(static_cast<double>(read_net_setting("netfilter/nf_conntrack_max").value_or(0)));
  });
}

}  // namespace lbo::agent
