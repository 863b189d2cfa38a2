#include "operator/proxy/traefik_providers.hpp"

#include <format>
#include <initializer_list>
#include <utility>

#include "operator/api/object_meta.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::proxy {

namespace {

/// Selects the routes of a provider that knows no class.
constexpr std::string_view kRouteClassLabel = "loadbalance.caicloud.io/class";

using ProviderDefaults = std::initializer_list<std::pair<std::string_view, std::string>>;

void default_if_on(TraefikOptions& options, std::string_view name, ProviderDefaults defaults) {
  const std::string provider = std::format("providers.{}", name);
  if (!options.is_on(provider)) return;
  for (const auto& [key, value] : defaults) options.set_default(std::format("{}.{}", provider, key), value);
}

/// By itself this provider serves every IngressClass of ingress-nginx. It may not share our class with the
/// Ingress provider either, which would serve the same Ingresses without their annotations, such as auth-url.
void default_nginx_provider(const api::LoadBalancer& balancer, TraefikOptions& options, Needs& needs) {
  const std::string provider = "providers.kubernetesingressnginx";
  if (!options.is_on(provider)) return;
  const std::string own_class = ingress_class_name(balancer);
  const std::string own_controller = std::format("{}{}", api::kReservedPrefix, own_class);
  const bool shares_pod = options.is_on("providers.kubernetesingress");
  if (shares_pod && !options.has(provider + ".ingressclass") && !options.has(provider + ".controllerclass")) {
    needs.notes.push_back(std::format("{0} serves no class yet; name one in {0}.ingressclass", provider));
  }
  default_if_on(options, "kubernetesingressnginx",
                {{"ingressclass", shares_pod ? own_controller : own_class},
                 {"ingressclassbyname", "true"},
                 {"controllerclass", own_controller},
                 {"httpentrypoint", "web"},
                 {"httpsentrypoint", "websecure"}});
}

}  // namespace

void set_provider_defaults(const api::LoadBalancer& balancer, TraefikOptions& options, Needs& needs) {
  // Without allowemptyservices, the route of a Service with no ready pod is dropped, and its requests go to
  // whichever other route matches.
  default_if_on(options, "kubernetesingress",
                {{"allowemptyservices", "true"}, {"strictprefixmatching", "true"}});
  default_if_on(options, "kubernetescrd",
                {{"allowemptyservices", "true"}, {"ingressclass", ingress_class_name(balancer)}});
  default_nginx_provider(balancer, options, needs);

  const std::string gateway = "providers.kubernetesgateway";
  if (options.is_on(gateway) && !balancer.proxy->gateway_api && !options.has(gateway + ".labelselector")) {
    needs.notes.push_back(gateway + " has no GatewayClass to serve; set spec.proxy.gatewayAPI");
  }
  // Every Traefik has the same controller name, so only a label tells the GatewayClasses apart.
  default_if_on(options, "kubernetesgateway",
                {{"labelselector", std::format("{}={}", api::kCreatedByLabel, balancer.mark())}});
  default_if_on(options, "knative",
                {{"labelselector", std::format("{}={}", kRouteClassLabel, balancer.mark())}});

  // These would publish every container or service that they can see.
  for (const std::string_view name : {"consulcatalog", "docker", "ecs", "nomad", "swarm"}) {
    default_if_on(options, name, {{"exposedbydefault", "false"}});
  }
  for (const std::string_view name : {"docker", "nomad", "swarm"}) {
    default_if_on(options, name, {{"allowemptyservices", "true"}});
  }
}

}  // namespace lbo::proxy
