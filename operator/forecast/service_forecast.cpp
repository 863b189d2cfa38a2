#include "operator/forecast/service_forecast.hpp"

#include <algorithm>
#include <ranges>

#include "informer/pager.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::forecast {
namespace {

using service::Service;

std::vector<net::Ip> served_addresses(const Service& service) {
  if (service.announced && service.announced->verdict.reason == service::kNotServed) return {};
  return service::Record::of(service).addresses;
}

ServiceForecast difference_between(const Service& before, const Service& after) {
  const std::string balancer = service::Record::of(after).balancer;
  ServiceForecast change{.balancer = balancer.empty() ? service::Record::of(before).balancer : balancer};
  const std::vector<net::Ip> was_served = served_addresses(before);
  const std::vector<net::Ip> is_served = served_addresses(after);
  for (const net::Ip& address : after.addresses) {
    const bool was = std::ranges::contains(was_served, address);
    if (!std::ranges::contains(before.addresses, address)) {
      change.added.push_back(address.to_string());
    } else if (was != std::ranges::contains(is_served, address)) {
      (was ? change.unserved : change.served).push_back(address.to_string());
    }
  }
  for (const net::Ip& address : before.addresses) {
    if (before.assigned && !std::ranges::contains(after.addresses, address))
      change.removed.push_back(address.to_string());
  }
  return change;
}

/// The families that the API server would fill in. The `kubernetes` Service has the cluster's first.
std::vector<bool> default_families(const service::Spec& spec, const Service* stored,
                                   const Service* kubernetes) {
  std::vector<bool> families = spec.families;
  if (families.empty()) {
    families = stored != nullptr && stored->spec
                   ? stored->spec->families
                   : std::vector{kubernetes != nullptr && kubernetes->is_ipv6_first};
  }
  if (spec.policy == service::Spec::FamilyPolicy::Require && families.size() == 1)
    families.push_back(!families.front());
  return families;
}

std::shared_ptr<const service::StoredCondition> as_stored(const std::optional<api::Verdict>& verdict) {
  return verdict ? std::make_shared<const service::StoredCondition>(*verdict) : nullptr;
}

}  // namespace

ServicePlanner::ServicePlanner(Simulation& simulation)
    : simulation_(simulation), directory_(simulation.address_cluster, services_, namespaces_, slices_) {
  slices_.add_index(service::kByService, service::service_of);
}

http::Task<kube::Result<void>> ServicePlanner::list(kube::Client& client,
                                                    const std::vector<Change>& changes) {
  std::vector<std::shared_ptr<const api::LoadBalancer>> balancers(std::from_range,
                                                                  simulation_.balancers.all());
  for (const Change& change : changes) {
    if (const auto* const one = std::get_if<std::shared_ptr<const api::LoadBalancer>>(&change.object))
      balancers.push_back(*one);
  }
  bool has_addresses = false;
  bool has_pools = false;
  bool selects_namespaces = false;
  for (const auto& balancer : balancers) {
    const auto& floating = balancer->providers.floating;
    has_addresses = has_addresses || floating || balancer->providers.ipvsdr;
    if (!floating || !floating->services) continue;
    has_pools = true;
    selects_namespaces = selects_namespaces || !floating->services->namespace_selector.requirements.empty();
  }
  if (!has_addresses) co_return kube::Result<void>();
  const auto services = co_await informer::list_all<Service>(client, {.target = {proxy::kServices}});
  // An account that plans only `vips` needs no right to Services.
  if (!services && !has_pools && !services.error().transient()) co_return kube::Result<void>();
  if (!services) co_return std::unexpected(services.error());
  if (selects_namespaces) {
    const auto all =
        co_await informer::list_all<service::Namespace>(client, {.target = {service::kNamespaces}});
    if (!all) co_return std::unexpected(all.error());
    for (const auto& one : *all) namespaces_.put(one);
  }
  for (const auto& one : *services) services_.put(one);
  stored_ = services_;
  listed_ = true;
  directory_.adopt();
  co_return kube::Result<void>();
}

void ServicePlanner::apply(const Change& change) {
  if (!listed_) return;
  const auto* const wanted = std::get_if<std::shared_ptr<const Service>>(&change.object);
  if (wanted == nullptr) {
    for (const auto& one : services_.erase(change.key)) directory_.note(one);
    return;
  }
  const auto stored = services_.find(change.key);
  // The API server clears the addresses of a Service that changes its type.
  Service next = stored && (*wanted)->spec ? *stored : Service();
  static_cast<informer::Object&>(next) =
      stored ? informer::Object(*stored) : informer::Object::with_key(change.key);
  next.created = stored ? stored->created : kube::Time::max();
  if (!namespaces_.find(next.ns)) {
    namespaces_.put(std::make_shared<const service::Namespace>(
        informer::Object::with_key(next.ns), kube::Labels{{"kubernetes.io/metadata.name", next.ns}}));
  }
  next.external_ips = (*wanted)->external_ips;
  if ((*wanted)->spec) {
    service::Spec spec = *(*wanted)->spec;
    spec.families = default_families(spec, stored.get(), services_.find("default/kubernetes").get());
    next.spec = std::make_shared<const service::Spec>(std::move(spec));
  }
  put(std::move(next));
}

void ServicePlanner::settle() {
  directory_.read_providers();
  // An address that one Service gives up may go to one that came before it.
  for (bool changed = listed_; changed;) {
    changed = false;
    for (const auto& one : directory_.in_order()) {
      const service::Assignment assignment = directory_.settle(*one);
      if (assignment.frozen || !assignment.status.assigned) continue;
      changed = changed || assignment.status.addresses != one->addresses;
      Service next = *one;
      next.addresses = assignment.status.addresses;
      next.assigned = as_stored(assignment.status.assigned);
      next.announced = as_stored(assignment.status.announced);
      put(std::move(next));
    }
  }
}

std::vector<ServiceForecast> ServicePlanner::forecasts() const {
  informer::KeySet keys;
  for (const auto* const services : {&stored_, &services_}) {
    for (const auto& one : services->all()) keys.insert(one->key());
  }
  const auto in = [](const informer::Indexer<Service>& services, const std::string& key) {
    const auto found = services.find(key);
    return found ? *found : Service();
  };
  std::vector<ServiceForecast> forecasts;
  for (const std::string& key : keys) {
    ServiceForecast change = difference_between(in(stored_, key), in(services_, key));
    if (change.added.empty() && change.removed.empty() && change.served.empty() && change.unserved.empty())
      continue;
    change.service = key;
    forecasts.push_back(std::move(change));
  }
  return forecasts;
}

std::map<std::string, api::Verdict> ServicePlanner::refusals() const {
  std::map<std::string, api::Verdict> refusals;
  for (const auto& one : services_.all()) {
    if (!one->assigned || one->assigned->verdict.ok) continue;
    const auto before = stored_.find(one->key());
    const bool is_known =
        before && before->assigned && before->assigned->verdict.reason == one->assigned->verdict.reason;
    if (!is_known) refusals.emplace(one->key(), one->assigned->verdict);
  }
  return refusals;
}

void ServicePlanner::put(Service service) {
  for (const auto& change : services_.put(std::make_shared<const Service>(std::move(service))))
    directory_.note(change);
}

}  // namespace lbo::forecast
