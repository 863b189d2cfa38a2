#include "operator/forecast/address_forecast.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "operator/addresses/grant.hpp"
#include "operator/loadbalancer/status.hpp"

namespace lbo::forecast {
namespace {

using AddressSet = std::set<std::string>;

AddressSet access_ips_in(const boost::json::object& status) {
  std::vector<std::string> ignored;
  AddressSet found;
  for (const api::Field& address : api::Field(status.if_contains("accessIPs"), "", ignored).items())
    found.insert(address.text());
  return found;
}

AddressSet granted_in(const boost::json::object& status) {
  std::vector<std::string> ignored;
  AddressSet found;
  const api::Field statuses(status.if_contains("providersStatuses"), "", ignored);
  for (const api::Field& address : statuses["floating"]["addresses"].items())
    found.insert(address["vip"].text());
  return found;
}

std::vector<net::Range> service_ranges_asked(const api::LoadBalancer& balancer) {
  const auto& floating = balancer.providers.floating;
  return floating && floating->services ? floating->services->addresses : std::vector<net::Range>();
}

/// Only the agents can tell that another host has an address. The stored status shows their verdict.
bool is_withheld(const api::LoadBalancer& balancer, const net::Ip& vip) {
  return granted_in(balancer.status).contains(vip.to_string()) &&
         !access_ips_in(balancer.status).contains(vip.to_string());
}

/// The grants once each new address is held, which ends those that are retiring.
std::vector<net::Ip> final_grants(const api::LoadBalancer& balancer, const addresses::Cluster& cluster) {
  const auto [granted, refusals] = addresses::grant(balancer, cluster);
  const bool keeps_retiring =
      !refusals.empty() || std::ranges::any_of(granted, [&](const addresses::Grant& one) {
        return !one.retiring && is_withheld(balancer, one.vip);
      });
  std::vector<net::Ip> vips;
  for (const addresses::Grant& one : granted) {
    if (!one.retiring || keeps_retiring) vips.push_back(one.vip);
  }
  return vips;
}

AddressSet final_addresses(const Simulation& simulation, const api::LoadBalancer& balancer) {
  // While no proxy serves, all members are listed, and nothing suggests that a new one's would.
  const boost::json::value* const accessible = balancer.status.if_contains("accessible");
  const loadbalancer::Health health =
      accessible != nullptr && *accessible == true ? simulation.health_of(balancer) : loadbalancer::Health();
  loadbalancer::Observation seen = simulation.observe(balancer, health);
  std::vector<std::string>& vips = seen.providers.vips;
  for (const addresses::Grant& one : addresses::grant(balancer, simulation.address_cluster).granted)
    std::erase(vips, one.vip.to_string());
  for (const net::Ip& vip : final_grants(balancer, simulation.address_cluster)) {
    if (!is_withheld(balancer, vip)) vips.push_back(vip.to_string());
  }
  return access_ips_in(loadbalancer::status_of(balancer, seen).fields);
}

}  // namespace

void settle_addresses(Simulation& simulation) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto& balancer : simulation.balancers.all()) {
      addresses::Cluster& cluster = simulation.address_cluster;
      changed = cluster.allocator.set({addresses::Owner::Kind::Status, balancer->key()},
                                      final_grants(*balancer, cluster)) ||
                changed;
    }
  }
}

std::vector<AddressForecast> forecast_addresses(const Balancers& stored, const Simulation& simulation) {
  struct Lists {
    AddressSet before;
    AddressSet after;
  };
  std::map<std::string, Lists> by_key;
  for (const auto& balancer : stored) by_key[balancer->key()].before = access_ips_in(balancer->status);
  for (const auto& balancer : simulation.balancers.all()) {
    by_key[balancer->key()].after = final_addresses(simulation, *balancer);
  }
  std::vector<AddressForecast> forecasts;
  for (const auto& [key, lists] : by_key) {
    if (lists.before == lists.after) continue;
    AddressForecast& change = forecasts.emplace_back(key);
    std::ranges::set_difference(lists.after, lists.before, std::back_inserter(change.added));
    std::ranges::set_difference(lists.before, lists.after, std::back_inserter(change.removed));
  }
  return forecasts;
}

addresses::Options options_shown_by(const Balancers& stored) {
  addresses::Options options;
  for (const auto& balancer : stored) {
    for (const std::string& vip : granted_in(balancer->status)) {
      const auto host = net::Cidr::parse(vip + (vip.contains(':') ? "/128" : "/32"));
      if (host) options.allowed_ranges.push_back(*host);
    }
    const auto verdict = api::find_condition(balancer->status, "ProvidersReady");
    if (!verdict || verdict->reason == "AgentDisabled" || verdict->reason == "NotSupported") continue;
    options.agent_enabled = true;
    for (const net::Range& range : service_ranges_asked(*balancer)) {
      net::Cidr around{range.first, range.first.is_v6() ? 128U : 32U};
      while (!around.contains(range.last)) --around.prefix;
      options.allowed_ranges.push_back(around);
    }
  }
  return options;
}

bool asks_for_new_addresses(const api::LoadBalancer* stored, const api::LoadBalancer& wanted) {
  const auto any_is_new = [&](auto asked_by) {
    const auto before = stored != nullptr ? asked_by(*stored) : decltype(asked_by(wanted))();
    return std::ranges::any_of(asked_by(wanted),
                               [&](const auto& one) { return !std::ranges::contains(before, one); });
  };
  return any_is_new(addresses::requested_vips) || any_is_new(service_ranges_asked);
}

}  // namespace lbo::forecast
