#include "operator/service/choice.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "operator/addresses/grant.hpp"

namespace lbo::service {
namespace {

bool is_default(const Provider& provider) {
  return provider.pool && provider.pool->is_default;
}

/// The annotation's value is `namespace/name`, or the name of one in the Service's namespace.
std::string named_key(const Service& service) {
  const std::string& text = service.spec->balancer;
  return text.contains('/') ? text : service.ns + "/" + text;
}

bool is_asked(const Provider& provider, const Service& service) {
  const Spec& spec = *service.spec;
  if (!spec.load_balancer_class.empty())
    return provider.load_balancer_class == spec.load_balancer_class.view();
  if (!spec.balancer.empty()) return provider.key == named_key(service);
  if (!spec.pool.empty()) return provider.name == spec.pool;
  return is_default(provider);
}

api::Verdict no_such_provider(const Service& service) {
  const Spec& spec = *service.spec;
  std::string message =
      "no LoadBalancer serves Services without a class; create one, or set "
      "spec.providers.floating.services.default on one";
  if (!spec.load_balancer_class.empty()) {
    message = std::format(
        "spec.loadBalancerClass: no LoadBalancer has the class {}; create it, or see `kubectl get lb -A` for "
        "the classes",
        spec.load_balancer_class.view());
  } else if (!spec.balancer.empty()) {
    message = std::format("{}: there is no LoadBalancer {}; create it, or name one as NAMESPACE/NAME",
                          kBalancerAnnotation, named_key(service));
  } else if (!spec.pool.empty()) {
    message = std::format(
        "MetalLB's annotation address-pool: no LoadBalancer is named {}; create it, or correct "
        "the annotation",
        spec.pool);
  }
  return {false, "NoLoadBalancer", std::move(message)};
}

}  // namespace

bool Provider::has(const Ip& address) const {
  return std::ranges::any_of(ranges, [&](const net::Range& range) { return range.contains(address); });
}

std::vector<Provider> providers_in(const addresses::Cluster& cluster) {
  std::vector<std::shared_ptr<const api::LoadBalancer>> by_age(std::from_range, cluster.balancers.all());
  std::ranges::stable_sort(by_age, {}, &api::LoadBalancer::created);
  std::vector<Provider> providers;
  for (const auto& balancer : by_age) {
    if (balancer->deleting) continue;
    Provider& provider = providers.emplace_back(balancer->key(), balancer->name, balancer->node_label());
    provider.frozen = cluster.is_frozen(*balancer);
    if (provider.frozen || !balancer->providers.floating) continue;
    provider.pool = balancer->providers.floating->services;
    provider.ranges = addresses::service_ranges(*balancer, cluster.options);
  }
  std::ranges::stable_partition(providers, [](const Provider& one) {
    return one.pool &&
           !(one.pool->selector.requirements.empty() && one.pool->namespace_selector.requirements.empty());
  });
  return providers;
}

std::optional<api::Verdict> refusal_by(const Provider& provider, const Service& service,
                                       const informer::Indexer<Namespace>& namespaces) {
  if (provider.frozen) {
    return api::Verdict{
        false, "LoadBalancerFrozen",
        std::format("the operator does not act on LoadBalancer {}; see its conditions", provider.key)};
  }
  if (!provider.pool) {
    return api::Verdict{
        false, "NoLoadBalancer",
        std::format("LoadBalancer {} serves no Services; give it spec.providers.floating.services",
                    provider.key)};
  }
  const auto refuse = [&](std::string_view field, std::string_view subject, const kube::Requirement& unmet) {
    return api::Verdict{
        false, "NotSelected",
        std::format("services.{} of LoadBalancer {} needs {}; label the {} so, or use another load balancer",
                    field, provider.key, unmet.to_string(), subject)};
  };
  if (!provider.pool->namespace_selector.requirements.empty()) {
    const auto ns = namespaces.find(service.ns);
    if (!ns) return api::Verdict::progressing("the operator has not read the labels of its namespace yet");
    if (const auto* const unmet = provider.pool->namespace_selector.first_unmet(ns->labels)) {
      return refuse("namespaceSelector", "namespace", *unmet);
    }
  }
  if (const auto* const unmet = provider.pool->selector.first_unmet(service.spec->labels)) {
    return refuse("selector", "Service", *unmet);
  }
  return std::nullopt;
}

Choice choose(const Service& service, const std::vector<Provider>& providers,
              const informer::Indexer<Namespace>& namespaces) {
  const Spec& spec = *service.spec;
  const bool has_class = !spec.load_balancer_class.empty();
  Choice choice{.is_ours = has_class ? api::is_reserved(spec.load_balancer_class.view())
                                     : !spec.balancer.empty() || std::ranges::any_of(providers, is_default),
                .is_named = has_class || !spec.balancer.empty() || !spec.pool.empty()};
  std::optional<api::Verdict> refusal;
  for (const Provider& provider : providers) {
    if (!choice.is_ours || !is_asked(provider, service)) continue;
    auto its = refusal_by(provider, service, namespaces);
    if (!its) choice.admitting.push_back(&provider);
    if (!refusal) refusal = std::move(its);
  }
  if (choice.admitting.empty()) choice.refusal = refusal ? std::move(*refusal) : no_such_provider(service);
  return choice;
}

}  // namespace lbo::service
