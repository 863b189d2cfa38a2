#include "operator/addresses/cluster.hpp"

#include <algorithm>

#include "operator/addresses/floating_status.hpp"
#include "operator/addresses/grant.hpp"
#include "operator/proxy/frozen.hpp"

namespace lbo::addresses {

NodeList LocalEndpoints::among(const NodeList& members) const {
  NodeList nodes;
  std::ranges::set_intersection(ready, members, std::back_inserter(nodes));
  if (nodes.empty()) std::ranges::set_intersection(terminating, members, std::back_inserter(nodes));
  return nodes;
}

void Cluster::index() {
  for (const auto& node : nodes.all()) note(informer::Change<api::Node>{nullptr, node});
  for (const auto& balancer : balancers.all()) note(informer::Change<api::LoadBalancer>{nullptr, balancer});
}

bool Cluster::note(const informer::Change<api::LoadBalancer>& change) {
  std::vector<Ip> granted;
  std::vector<Ip> requested;
  if (const auto& balancer = change.after; balancer && !balancer->deleting) {
    for (const VipStatus& one : FloatingStatus::read(balancer->status).addresses) granted.push_back(one.vip);
    if (!is_frozen(*balancer)) requested = requested_vips(*balancer);
  }
  const std::string key = change.latest().key();
  const bool granted_changed = allocator.set({Owner::Kind::Status, key}, std::move(granted));
  return allocator.set({Owner::Kind::Request, key}, std::move(requested)) || granted_changed;
}

bool Cluster::note(const informer::Change<api::Node>& change) {
  if (options.allowed_ranges.empty()) return false;
  std::vector<Ip> own = change.after ? own_addresses(*change.after) : std::vector<Ip>();
  std::erase_if(own, [&](const Ip& address) { return !any_contains(options.allowed_ranges, address); });
  return allocator.set({Owner::Kind::Node, change.latest().name}, std::move(own));
}

std::string Cluster::note(const informer::Change<Report>& change) {
  std::string node = agents.note(change);
  std::vector<Ip> reserved;
  for (const net::Cidr& subnet : change.after ? change.after->subnets : std::vector<net::Cidr>()) {
    for (const Ip& end : {subnet.first(), subnet.last()}) {
      if (subnet.reserves(end)) reserved.push_back(end);
    }
  }
  if (!node.empty()) allocator.set({Owner::Kind::Subnet, node}, std::move(reserved));
  return node;
}

bool Cluster::set_orders(const std::string& balancer, std::shared_ptr<const Orders> in_force) {
  std::vector<Ip> vips;
  if (in_force) {
    for (const Group& group : in_force->groups) {
      if (!group.services) vips.append_range(group.addresses);
    }
    orders[balancer] = std::move(in_force);
  } else {
    orders.erase(balancer);
  }
  return allocator.set({Owner::Kind::Orders, balancer}, std::move(vips));
}

bool Cluster::is_frozen(const api::LoadBalancer& balancer) const {
  return proxy::is_frozen(balancer, allowed);
}

bool Cluster::is_ready(const std::string& node) const {
  const auto found = nodes.find(node);
  return found && found->ready;
}

const Orders* Cluster::orders_of(const std::string& balancer) const {
  const auto found = orders.find(balancer);
  return found == orders.end() ? nullptr : found->second.get();
}

const ServiceAddresses& Cluster::services_of(const std::string& balancer) const {
  static const ServiceAddresses none;
  const auto found = services.find(balancer);
  return found == services.end() ? none : found->second;
}

std::vector<Ip> own_addresses(const api::Node& node) {
  std::vector<Ip> addresses;
  for (const std::string_view text : {std::string_view(node.address), node.other_address.view()}) {
    if (const auto address = Ip::parse(text)) addresses.push_back(*address);
  }
  return addresses;
}

}  // namespace lbo::addresses
