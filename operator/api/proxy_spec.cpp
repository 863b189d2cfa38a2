#include "operator/api/proxy_spec.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "informer/kube/labels.hpp"
#include "operator/api/names.hpp"

namespace lbo::api {
namespace {

/// Go clients write 0 for a port that is not set.
int read_port(const Field& field, int fallback) {
  const auto port = static_cast<int>(field.integer(0, 65535).value_or(0));
  return port == 0 ? fallback : port;
}

std::string read_dns_label(const Field& field) {
  std::string name = field.text();
  if (name.size() > kube::kMaxLabelLength || name.contains('.') || kube::object_name_problem(name)) {
    field.check(name, "must be 1 to 63 lower-case letters, digits and hyphens");
  }
  return name;
}

int read_required_port(const Field& field) {
  if (!field.present()) field.reject("is missing");
  return static_cast<int>(field.integer(1, 65535).value_or(0));
}

std::string read_secret_name(const Field& reference) {
  if (!reference.present()) return {};
  std::string name = reference["secretName"].text();
  reference["secretName"].check(name, kube::object_name_problem(name));
  return name;
}

/// Also checks that no two of the proxy's ports have one name or one number.
std::vector<ForwardedPort> read_forwarded_ports(const Field& field, const ProxySpec& proxy) {
  std::set<std::string> names{"web", "websecure", "traefik"};
  std::map<std::pair<int, std::string>, std::string> users{{{proxy.http_port, "TCP"}, "httpPort"},
                                                           {{proxy.https_port, "TCP"}, "httpsPort"}};
  const auto take = [&](const Field& number, int port, const std::string& protocol, const std::string& user) {
    const auto [first, is_free] = users.try_emplace({port, protocol}, user);
    if (!is_free) {
      number.reject(std::format("{}/{} is taken by {}; change one of them", port, protocol, first->second));
    }
  };
  if (proxy.metrics_port != 0) {
    names.insert("metrics");
    take(field["metricsPort"], proxy.metrics_port, "TCP", "metricsPort");
  }

  std::vector<ForwardedPort> ports;
  for (const Field& item : field["ports"].items()) {
    ForwardedPort port{.name = read_dns_label(item["name"]),
                       .port = read_required_port(item["port"]),
                       .protocol = item["protocol"].choice({"TCP", "UDP"}, "TCP"),
                       .service = read_dns_label(item["service"]["name"]),
                       .service_port = read_required_port(item["service"]["port"])};
    if (!names.insert(port.name).second) {
      item["name"].check(port.name, "is the name of another entry point; choose a different one");
    }
    take(item["port"], port.port, port.protocol, std::format("ports[{}]", ports.size()));
    ports.push_back(std::move(port));
  }
  return ports;
}

void reject_traefik_fields(const Field& field, const ProxySpec& proxy) {
  constexpr std::string_view kRemedy = "is only for type traefik; remove it, and use template and config";
  if (!proxy.ports.empty()) field["ports"].reject(kRemedy);
  if (proxy.gateway_api) field["gatewayAPI"].reject(kRemedy);
  if (proxy.metrics_port != 0) field["metricsPort"].reject(kRemedy);
  if (proxy.default_class)
    field["defaultClass"].reject("is only for type traefik; mark your own IngressClass");
  if (!proxy.default_certificate.empty()) field["defaultCertificate"].reject(kRemedy);
}

}  // namespace

std::optional<ProxySpec> read_proxy(const Field& field) {
  ProxySpec proxy;
  proxy.type = field["type"].choice({"traefik", "custom", "nginx", "haproxy", "kong"});
  proxy.image = field["image"].text();
  for (const auto& [key, value] : field["config"].entries()) proxy.config[key] = value.text();
  proxy.resources = field["resources"].object();
  proxy.http_port = read_port(field["httpPort"], proxy.http_port);
  proxy.https_port = read_port(field["httpsPort"], proxy.https_port);
  proxy.service_account = field["serviceAccountName"].text();
  proxy.pod_template = field["template"].object();
  proxy.has_port_ranges = !field["portRanges"].items().empty();
  proxy.drain_for = field["drainFor"].duration(proxy.drain_for);
  proxy.gateway_api = field["gatewayAPI"].flag();
  proxy.metrics_port = read_port(field["metricsPort"], 0);
  proxy.default_class = field["defaultClass"].flag();
  proxy.default_certificate = read_secret_name(field["defaultCertificate"]);
  proxy.ports = read_forwarded_ports(field, proxy);

  if (proxy.type.empty()) {
    // Go clients also write an empty proxy where there is none.
    if (proxy != ProxySpec() && field["type"].text().empty()) {
      field["type"].reject("is missing; use traefik or custom");
    }
    return std::nullopt;
  }
  if (proxy.type == "custom" && proxy.pod_template.empty()) {
    field["template"].reject("is missing; type custom needs a pod template");
  }
  if (proxy.type != "traefik") reject_traefik_fields(field, proxy);
  if (proxy.http_port == proxy.https_port) field["httpsPort"].reject("must differ from httpPort");
  if (!proxy.service_account.empty()) {
    field["serviceAccountName"].check(proxy.service_account,
                                      kube::object_name_problem(proxy.service_account));
  }
  return proxy;
}

}  // namespace lbo::api
