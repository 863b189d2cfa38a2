#include "operator/api/load_balancer.hpp"

#include <algorithm>
#include <limits>

#include "informer/kube/labels.hpp"
#include "operator/api/taint.hpp"

namespace lbo::api {
namespace {

DedicatedNodes read_dedicated_nodes(const Field& field) {
  DedicatedNodes nodes{NodeChoice::read(field)};
  nodes.replicas = field["replicas"].integer(0, std::numeric_limits<std::int32_t>::max());
  nodes.spread_by = field["spreadBy"].text(nodes.spread_by);
  if (!nodes.spread_by.empty()) {
    field["spreadBy"].check(nodes.spread_by, kube::label_key_problem(nodes.spread_by));
  }
  nodes.failover_after = field["failoverAfter"].duration(nodes.failover_after);
  nodes.taint_effect = field["taintEffect"].choice({kNoSchedule, kPreferNoSchedule, kNoExecute});
  return nodes;
}

/// Go clients write 0 for a port that is not set.
int read_port(const Field& field, int fallback) {
  const auto port = static_cast<int>(field.integer(0, 65535).value_or(0));
  return port == 0 ? fallback : port;
}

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
  if (proxy.http_port == proxy.https_port) field["httpsPort"].reject("must differ from httpPort");
  if (!proxy.service_account.empty()) {
    field["serviceAccountName"].check(proxy.service_account,
                                      kube::object_name_problem(proxy.service_account));
  }
  return proxy;
}

void read_providers(const Field& field, LoadBalancer& balancer) {
  for (const auto& [name, provider] : field.entries()) {
    if (name != "external" && provider.present()) balancer.other_providers.push_back(name);
  }
  const Field external = field["external"];
  if (!external.present()) return;
  balancer.external = ExternalProvider{.vip = external["vip"].text()};
  for (const Field& vip : external["vips"].items()) balancer.external->vips.push_back(vip.text());
}

}  // namespace

LoadBalancer LoadBalancer::decode(kube::JsonValue json) {
  LoadBalancer balancer;
  balancer.read(json, [&](const Field& spec, const boost::json::object& annotations) {
    balancer.nodes = read_dedicated_nodes(spec["nodes"]);
    balancer.proxy = read_proxy(spec["proxy"]);
    read_providers(spec["providers"], balancer);
    balancer.is_static = annotations.contains(kStaticAnnotation);
  });
  return balancer;
}

std::string LoadBalancer::mark() const {
  return shortened(ns + "." + name, kube::kMaxLabelLength);
}

bool AllowedNamespaces::allows(std::string_view ns) const {
  return names.empty() || std::ranges::contains(names, ns);
}

}  // namespace lbo::api
