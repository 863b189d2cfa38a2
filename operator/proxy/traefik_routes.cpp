#include "operator/proxy/traefik_routes.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <format>
#include <limits>

#include <boost/json/value.hpp>

#include "operator/desired/json_edit.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::proxy {

namespace {

namespace json = boost::json;

constexpr int kCanaryPort = 80;
/// The highest priority that Traefik accepts from a provider.
constexpr std::int64_t kTopPriority = std::numeric_limits<std::int64_t>::max() - 1000;
constexpr std::string_view kRedirectPriority = "entrypoints.web.http.redirections.entrypoint.priority";

/// Traefik joins the namespace, the Service and the port, with one hyphen for each run of them.
std::string canary_backend(const api::LoadBalancer& balancer) {
  std::string name = std::format("{}-{}-{}", balancer.ns, canary_name(balancer), kCanaryPort);
  name.erase(std::ranges::unique(name, [](char a, char b) { return a == '-' && b == '-'; }).begin(),
             name.end());
  return name + "@kubernetes";
}

/// The rule matches only a request to a bare address, so no site loses the path. The middleware never acts;
/// it only makes the first router depend on the canary. Until then the second router answers 503, where a
/// redirect or a user's catch-all would pass for success.
std::string readiness_routes(const api::LoadBalancer& balancer) {
  return std::format(R"(http:
  routers:
    lb-operator-ready:
      entryPoints: [web]
      rule: '{0}'
      priority: {1}
      middlewares: [lb-operator-canary]
      service: ping@internal
    lb-operator-unready:
      entryPoints: [web]
      rule: '{0}'
      priority: {2}
      service: lb-operator-unready
  middlewares:
    lb-operator-canary:
      errors: {{status: ["599"], service: "{3}"}}
  services:
    lb-operator-unready:
      loadBalancer: {{passHostHeader: true}}
)",
                     std::format("Path(`{}`) && HostRegexp(`^[0-9.]+$|:`)", kReadinessPath), kTopPriority,
                     kTopPriority - 1, canary_backend(balancer));
}

std::string forwarding_routes(const api::LoadBalancer& balancer, std::string_view protocol) {
  const bool is_tcp = protocol == "TCP";
  std::string routers;
  std::string services;
  for (const api::ForwardedPort& port : balancer.proxy->ports) {
    if (port.protocol != protocol) continue;
    routers += std::format("    lb-operator-{0}: {{entryPoints: [\"{0}\"], service: lb-operator-{0}{1}}}\n",
                           port.name, is_tcp ? ", rule: 'HostSNI(`*`)'" : "");
    services +=
        std::format("    lb-operator-{}: {{loadBalancer: {{servers: [{{address: \"{}.{}.svc:{}\"}}]}}}}\n",
                    port.name, port.service, balancer.ns, port.service_port);
  }
  if (routers.empty()) return {};
  return std::format("{}:\n  routers:\n{}  services:\n{}", is_tcp ? "tcp" : "udp", routers, services);
}

std::string default_certificate_store(const api::LoadBalancer& balancer) {
  if (balancer.proxy->default_certificate.empty()) return {};
  return std::format(
      "tls:\n  stores:\n    default:\n      defaultCertificate: {{certFile: {0}/{1}, keyFile: {0}/{2}}}\n",
      kRoutesFolder, kCertificateFile, kPrivateKeyFile);
}

}  // namespace

json::object canary_service() {
  // With this annotation Traefik takes the cluster IP for the backend, so the Service needs no endpoints.
  const json::object annotations{{"traefik.ingress.kubernetes.io/service.nativelb", "true"}};
  return {
      {"metadata", json::object{{"annotations", annotations}}},
      {"spec", json::object{{"ports", json::array{json::object{{"name", "http"}, {"port", kCanaryPort}}}}}}};
}

json::object canary_ingress(const api::LoadBalancer& balancer) {
  const json::object service{{"name", canary_name(balancer)},
                             {"port", json::object{{"number", kCanaryPort}}}};
  const json::object path{
      {"path", kReadinessPath}, {"pathType", "Exact"}, {"backend", json::object{{"service", service}}}};
  // Admission policies often demand that no two Ingresses have one host.
  const json::object rule{{"host", desired::digest(balancer.key()) + ".lb-operator.invalid"},
                          {"http", json::object{{"paths", json::array{path}}}}};
  // Traefik gives the canary an address if it publishes the status itself. external-dns then passes it over.
  const json::object annotations{{"external-dns.alpha.kubernetes.io/controller", "none"}};
  return {{"metadata", json::object{{"annotations", annotations}}},
          {"spec",
           json::object{{"ingressClassName", ingress_class_name(balancer)}, {"rules", json::array{rule}}}}};
}

std::string routes_file(const api::LoadBalancer& balancer) {
  return readiness_routes(balancer) + forwarding_routes(balancer, "TCP") +
         forwarding_routes(balancer, "UDP") + default_certificate_store(balancer);
}

std::optional<std::string> option_against_canary(const api::LoadBalancer& balancer,
                                                 const TraefikOptions& options) {
  std::string provider = "providers.kubernetesingress";
  if (!options.is_on(provider)) return provider;
  for (const std::string& key :
       {provider + ".labelselector", provider + ".endpoint", provider + ".disableclusterscoperesources",
        provider + ".disableingressclasslookup", std::string("entrypoints.web.http.tls"),
        std::string("entrypoints.web.http.middlewares")}) {
    if (options.is_on(key) && !options.value(key, "true").empty()) return key;
  }
  const std::vector<std::string> namespaces = options.list(provider + ".namespaces");
  if (!namespaces.empty() && !std::ranges::contains(namespaces, balancer.ns)) return provider + ".namespaces";
  const std::string_view served = options.value(provider + ".ingressclass");
  if (!served.empty() && served != ingress_class_name(balancer)) return provider + ".ingressclass";

  if (options.has("ping") && !options.is_on("ping")) return "ping";
  if (options.value("core.defaultrulesyntax", "v3") != "v3") return "core.defaultrulesyntax";
  const std::string_view given = options.value(kRedirectPriority, "0");
  std::int64_t priority = 0;
  std::from_chars(given.data(), given.data() + given.size(), priority);
  if (priority >= kTopPriority - 1) return std::string(kRedirectPriority);
  return std::nullopt;
}

std::expected<std::vector<Mount>, std::string> load_routes(const api::LoadBalancer& balancer,
                                                           TraefikOptions& options) {
  auto mounts = mount_routes(balancer, options);
  if (!mounts) return mounts;

  // This makes the service ping@internal, and opens no port or path for it.
  if (!options.has("ping") && !options.is_on("ping")) options.set("ping.manualrouting", "true");
  // By default a redirect outranks every router. It still outranks all but ours.
  if (options.is_on("entrypoints.web.http.redirections")) {
    options.set_default(std::string(kRedirectPriority), std::to_string(kTopPriority - 2));
  }
  return mounts;
}

}  // namespace lbo::proxy
