#include "operator/service/directory.hpp"

#include <algorithm>
#include <tuple>

namespace lbo::service {
namespace {

using Kind = addresses::Owner::Kind;

void sort_for_settling(std::vector<Directory::ServicePtr>& services) {
  std::ranges::stable_sort(services, {}, [](const Directory::ServicePtr& one) {
    return std::tuple(one->addresses.empty(), !one->assigned,
                      !one->spec || one->spec->request.addresses.empty(), one->created);
  });
}

}  // namespace

Directory::Directory(addresses::Cluster& cluster, const informer::Indexer<Service>& services,
                     const informer::Indexer<Namespace>& namespaces,
                     const informer::Indexer<EndpointSlice>& slices)
    : cluster_(cluster), slices_(slices), facts_{cluster, services, namespaces} {}

void Directory::read_providers() {
  facts_.providers = providers_in(cluster_);
}

void Directory::adopt() {
  read_providers();
  for (const ServicePtr& service : facts_.services.all()) reserve(service->key(), service.get());
  cluster_.allocator.finish_adoption();
}

void Directory::note(const informer::Change<Service>& change) {
  const auto& [before, after] = change;
  const std::string key = change.latest().key();
  if (!after || !after->spec) {
    set_claim(key, std::nullopt);
  } else if (before && before->spec && before->spec->sharing != after->spec->sharing) {
    if (const auto claim = facts_.claims.find(key); claim != facts_.claims.end()) claim->second.edited = true;
    for (const Ip& address : after->addresses) changes_.services.insert_range(owners_of(address));
    changes_.freed = true;
  }
  reserve(key, after.get());
}

void Directory::endpoints_changed(const std::string& service) {
  const auto claim = facts_.claims.find(service);
  if (claim == facts_.claims.end()) return;
  for (const Ip& address : claim->second.served) announce(claim->second.balancer, address);
}

Assignment Directory::settle(const Service& service) {
  Assignment assignment = assign(service, facts_);
  std::optional<Claim> claim;
  if (assignment.status.assigned || assignment.frozen) {
    claim = {.balancer = assignment.balancer,
             .addresses = assignment.status.addresses,
             .served = assignment.served,
             .sharing_key = service.spec->sharing.key,
             .waits = assignment.waits};
    // kube-proxy translates only what the status has.
    std::erase_if(claim->served,
                  [&](const Ip& one) { return !std::ranges::contains(service.addresses, one); });
    const auto old = facts_.claims.find(service.key());
    claim->edited = old != facts_.claims.end() && old->second.edited && claim->addresses != service.addresses;
  }
  set_claim(service.key(), std::move(claim));
  reserve(service.key(), &service);
  return assignment;
}

std::vector<Directory::ServicePtr> Directory::in_order() const {
  std::vector<ServicePtr> services;
  for (const ServicePtr& service : facts_.services.all()) {
    if (service->spec || service->assigned) services.push_back(service);
  }
  sort_for_settling(services);
  return services;
}

std::vector<Directory::ServicePtr> Directory::waiting() const {
  std::vector<ServicePtr> services;
  for (const std::string& key : waiting_) {
    if (ServicePtr service = facts_.services.find(key)) services.push_back(std::move(service));
  }
  sort_for_settling(services);
  return services;
}

std::vector<std::string> Directory::owners_of(const Ip& address) const {
  std::vector<std::string> keys;
  for (const addresses::Owner& owner : cluster_.allocator.owners(address)) {
    if (owner.kind == Kind::Service) keys.push_back(owner.key.str());
  }
  return keys;
}

void Directory::set_claim(const std::string& key, std::optional<Claim> claim) {
  const auto old = facts_.claims.extract(key);
  const Claim before = old ? old.mapped() : Claim();
  const Claim after = claim.value_or(Claim());
  if (claim) facts_.claims.emplace(key, std::move(*claim));

  if (before.balancer != after.balancer || before.addresses.size() != after.addresses.size()) {
    count(before, -1);
    count(after, 1);
  }
  if (after.waits) {
    waiting_.insert(key);
  } else {
    waiting_.erase(key);
  }
  if (const auto sharers = facts_.sharers.find(before.sharing_key); sharers != facts_.sharers.end()) {
    sharers->second.erase(key);
    if (sharers->second.empty()) facts_.sharers.erase(sharers);
  }
  if (!after.sharing_key.empty()) {
    facts_.sharers[after.sharing_key].insert(key);
    changes_.freed = changes_.freed || before.addresses != after.addresses;
  }
  for (const Claim* const one : {&before, &after}) {
    for (const Ip& address : one->served) announce(one->balancer, address);
  }
}

void Directory::count(const Claim& claim, int sign) {
  if (claim.balancer.empty()) return;
  addresses::ServiceAddresses& counts = cluster_.services[claim.balancer];
  (claim.addresses.empty() ? counts.pending : counts.assigned) += sign;
  counts.addresses += sign * std::ssize(claim.addresses);
  changes_.balancers.insert(claim.balancer);
}

/// `service` is null for one that is gone.
void Directory::reserve(const std::string& key, const Service* service) {
  std::vector<Ip> owned;
  std::vector<Ip> wanted;
  if (service != nullptr) {
    owned = service->addresses;
    wanted = service->external_ips;
  }
  if (const auto claim = facts_.claims.find(key); claim != facts_.claims.end())
    owned.append_range(claim->second.addresses);
  if (service != nullptr && service->spec && !service->spec->request.addresses.empty()) {
    const Choice choice = choose(*service, facts_.providers, facts_.namespaces);
    for (const Ip& address : service->spec->request.addresses) {
      if (std::ranges::any_of(choice.admitting, [&](const Provider* one) { return one->has(address); }))
        wanted.push_back(address);
    }
  }
  for (const auto& [kind, now] : {std::pair(Kind::Service, &owned), std::pair(Kind::Wanted, &wanted)}) {
    const addresses::Owner owner(kind, key);
    std::vector<Ip> touched(std::from_range, cluster_.allocator.addresses(owner));
    if (!cluster_.allocator.set(owner, *now)) continue;
    changes_.owners = true;
    changes_.freed = changes_.freed || !touched.empty();
    touched.append_range(*now);
    for (const Ip& address : touched) {
      for (const addresses::Owner& other : cluster_.allocator.owners(address)) {
        if (other.kind == Kind::Service && other.key != owner.key) changes_.services.insert(other.key.str());
        changes_.vips = changes_.vips || other.kind == Kind::Request;
      }
    }
  }
}

/// Services that share an address and are `Local` have the same pods, so any one's endpoints count.
void Directory::announce(const std::string& balancer, const Ip& address) {
  bool is_served = false;
  std::optional<addresses::LocalEndpoints> endpoints;
  for (const std::string& key : owners_of(address)) {
    const auto claim = facts_.claims.find(key);
    const ServicePtr service = facts_.services.find(key);
    if (claim == facts_.claims.end() || claim->second.balancer != balancer || !service || !service->spec ||
        !std::ranges::contains(claim->second.served, address)) {
      continue;
    }
    is_served = true;
    if (!service->spec->sharing.local) continue;
    if (!endpoints) endpoints.emplace();
    add_endpoints(slices_, key, address.is_v6(), *endpoints);
  }
  auto& announced = cluster_.services[balancer].announced;
  const auto old = announced.find(address);
  if (old == announced.end() ? !is_served
                             : is_served && (old->second ? *old->second == endpoints : !endpoints))
    return;
  if (is_served) {
    announced[address] =
        endpoints ? std::make_shared<const addresses::LocalEndpoints>(std::move(*endpoints)) : nullptr;
  } else {
    announced.erase(old);
  }
  changes_.balancers.insert(balancer);
}

}  // namespace lbo::service
