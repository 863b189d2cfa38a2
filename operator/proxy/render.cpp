#include "operator/proxy/render.hpp"

#include <algorithm>
#include <format>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/serialize.hpp>

#include "operator/desired/json_edit.hpp"
#include "operator/proxy/drain.hpp"
#include "operator/proxy/given_template.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/pod_template.hpp"
#include "operator/proxy/traefik.hpp"
#include "operator/proxy/traefik_options.hpp"
#include "operator/proxy/traefik_routes.hpp"

namespace lbo::proxy {

namespace {

namespace json = boost::json;

desired::Object labelled(const api::LoadBalancer& balancer, const kube::Resource& resource, std::string name,
                         json::object body) {
  desired::object_at(body, "metadata")["labels"] = proxy_labels(balancer);
  return {{resource, resource.namespaced ? balancer.ns : "", std::move(name)}, std::move(body)};
}

desired::Object as_optional(desired::Object object) {
  object.optional = true;
  return object;
}

desired::Object config_map_of(const api::LoadBalancer& balancer) {
  json::object body;
  for (const auto& [key, value] : balancer.proxy->config) {
    // Traefik gets its options as arguments, so one such as `domains[0].main` is not lost.
    if (is_config_map_key(key)) desired::object_at(body, "data")[key] = value;
  }
  return labelled(balancer, api::kConfigMaps, workload_name(balancer), std::move(body));
}

desired::Object ingress_class_of(const api::LoadBalancer& balancer) {
  json::object body{{"spec", json::object{{"controller", kTraefikController}}}};
  if (balancer.proxy->default_class) {
    desired::object_at(body, "metadata")["annotations"] =
        json::object{{"ingressclass.kubernetes.io/is-default-class", "true"}};
  }
  return labelled(balancer, kIngressClasses, ingress_class_name(balancer), std::move(body));
}

desired::Object gateway_class_of(const api::LoadBalancer& balancer) {
  return as_optional(labelled(balancer, kGatewayClasses, ingress_class_name(balancer),
                              {{"spec", json::object{{"controllerName", kTraefikGatewayController}}}}));
}

/// The canary is made even where the pods' probe does not use it. Otherwise an edit that turns the probe off
/// would make all the old pods unready at once.
void add_traefik_objects(const api::LoadBalancer& balancer, const Preset& preset,
                         std::vector<desired::Object>& objects) {
  objects.push_back(labelled(balancer, api::kConfigMaps, routes_name(balancer),
                             {{"data", json::object{{kRoutesFile, preset.routes}}}}));
  objects.push_back(ingress_class_of(balancer));
  if (balancer.proxy->gateway_api) objects.push_back(gateway_class_of(balancer));
  objects.push_back(as_optional(labelled(balancer, kServices, canary_name(balancer), canary_service())));
  objects.push_back(
      as_optional(labelled(balancer, kIngresses, canary_name(balancer), canary_ingress(balancer))));
}

std::string service_port_name(const api::ProxySpec& proxy, const Port& port) {
  if (port == Port{proxy.http_port}) return "http";
  if (port == Port{proxy.https_port}) return "https";
  return std::format("{}-{}", boost::algorithm::to_lower_copy(port.protocol), port.number);
}

desired::Object service_of(const api::LoadBalancer& balancer, const Ports& ports) {
  json::array listed;
  for (const Port& port : ports) {
    listed.push_back(json::object{{"name", service_port_name(*balancer.proxy, port)},
                                  {"port", port.number},
                                  {"targetPort", port.number},
                                  {"protocol", port.protocol}});
  }
  return labelled(
      balancer, kServices, service_name(balancer),
      {{"spec", json::object{{"selector", proxy_labels(balancer)}, {"ports", std::move(listed)}}}});
}

desired::Object workload_object(const api::LoadBalancer& balancer, const json::object& pod) {
  const json::value& revision = pod.at("metadata").at("annotations").at(api::kRevisionAnnotation);
  json::object spec{{"selector", json::object{{"matchLabels", proxy_labels(balancer)}}}, {"template", pod}};
  if (balancer.nodes.empty()) spec["replicas"] = balancer.nodes.replicas.value_or(1);
  set_rollout(balancer, spec);
  // The server copies the account to the deprecated `serviceAccount`, and back if ours is left out. So an
  // account that was removed from the spec would stay unless the default is spelt out.
  json::object& pod_spec = desired::object_at(desired::object_at(spec, "template"), "spec");
  if (text_of(pod_spec, "serviceAccountName").empty() && text_of(pod_spec, "serviceAccount").empty()) {
    pod_spec["serviceAccountName"] = "default";
  }
  return labelled(
      balancer, balancer.nodes.empty() ? api::kDeployments : api::kDaemonSets, workload_name(balancer),
      {{"metadata", json::object{{"annotations", json::object{{api::kRevisionAnnotation, revision}}}}},
       {"spec", std::move(spec)}});
}

void read_rendered_spec(const json::object& spec, Rendering& rendering) {
  std::string text = json::serialize(spec);
  std::ignore = kube::JsonParser().read(text, [&](kube::JsonValue root) {
    root.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "serviceAccountName") rendering.service_account = value.text();
      if (field != "tolerations") return;
      value.items(
          [&](kube::JsonValue item) { rendering.tolerations.push_back(api::Toleration::decode(item)); });
    });
  });
}

/// No node has a floating address as its own, so a proxy that binds one would crash.
std::optional<std::string> vip_problem(const api::LoadBalancer& balancer, const DeclaredPorts& declared) {
  const auto& floating = balancer.providers.floating;
  if (!floating || floating->announce == api::Announce::None) return std::nullopt;
  std::vector<std::pair<std::string, Port>> bound;
  if (balancer.proxy->type == kTraefik) {
    for (const EntryPoint& one : TraefikOptions(balancer).entry_points()) {
      bound.emplace_back(std::format("spec.proxy.config: entrypoints.{}.address", one.name), one.port);
    }
  }
  if (declared.host_network) {
    for (const Port& port : declared.of_host)
      bound.emplace_back("spec.proxy.template: a port's hostIP", port);
  }
  for (const auto& [field, port] : bound) {
    const auto address = net::Ip::parse(port.host_ip);
    if (address && std::ranges::contains(floating->vips, address, net::Ip::parse)) {
      return std::format("{} {}", field, api::binds_vip(*address, port.number));
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<desired::Kind> object_kinds() {
  return {{api::kConfigMaps},
          {kIngressClasses},
          {.resource = kGatewayClasses, .optional = true},
          {kServices},
          {.resource = kIngresses, .optional = true},
          {api::kDaemonSets},
          {api::kDeployments, kube::Detail::Full}};
}

bool runs_proxy(const api::LoadBalancer& balancer) {
  return balancer.proxy && (balancer.proxy->type == kTraefik || !balancer.proxy->pod_template.empty());
}

std::expected<Rendering, std::string> render(const api::LoadBalancer& balancer,
                                             const std::vector<api::Toleration>& additional_tolerations) {
  Rendering rendering;
  if (!runs_proxy(balancer)) return rendering;
  if (auto problem = template_problem(*balancer.proxy)) return std::unexpected(std::move(*problem));
  const bool is_traefik = balancer.proxy->type == kTraefik;
  const auto preset = is_traefik ? traefik_preset(balancer, Canary::Available) : custom_preset(balancer);
  if (!preset) return std::unexpected(preset.error());
  const json::object pod = pod_template(balancer, *preset, additional_tolerations);
  const json::object& spec = pod.at("spec").as_object();
  rendering.needs = preset->needs;
  read_rendered_spec(spec, rendering);

  DeclaredPorts ports = declared_ports(spec);
  if (auto problem = vip_problem(balancer, ports)) return std::unexpected(std::move(*problem));
  if (ports.of_containers.empty()) {
    ports.of_containers = {{balancer.proxy->http_port}, {balancer.proxy->https_port}};
    if (ports.host_network) ports.of_host = ports.of_containers;
  }

  rendering.objects.push_back(config_map_of(balancer));
  if (is_traefik) add_traefik_objects(balancer, *preset, rendering.objects);
  if (balancer.nodes.empty()) {
    rendering.objects.push_back(service_of(balancer, ports.of_containers));
  } else {
    rendering.host_ports = std::move(ports.of_host);
    if (rendering.host_ports.empty()) {
      rendering.needs.notes.emplace_back(
          "no port of the node leads to the pods, since the template turns hostNetwork off and has no "
          "hostPort");
    }
  }

  desired::Object workload = workload_object(balancer, pod);
  if (preset->needs.probes_canary) {
    const json::object plain =
        pod_template(balancer, traefik_preset(balancer, Canary::Refused).value(), additional_tolerations);
    workload.fallback = {.without = {{kServices, balancer.ns, canary_name(balancer)},
                                     {kIngresses, balancer.ns, canary_name(balancer)}},
                         .body = workload_object(balancer, plain).body};
  }
  rendering.objects.push_back(std::move(workload));
  return rendering;
}

void hold_workload(const api::LoadBalancer& balancer, const kube::Resource& existing, bool has_service,
                   std::vector<desired::Object>& objects) {
  const bool keeps_service = existing == api::kDeployments && has_service;
  std::erase_if(objects, [&](const desired::Object& object) {
    const kube::Resource& kind = object.target.resource;
    if (kind == kServices && !object.optional) return keeps_service || existing == api::kDaemonSets;
    return kind == api::kDaemonSets || kind == api::kDeployments;
  });
  objects.push_back({.target = {existing, balancer.ns, workload_name(balancer)}, .held = true});
  if (keeps_service) {
    objects.push_back({.target = {kServices, balancer.ns, service_name(balancer)}, .held = true});
  }
}

}  // namespace lbo::proxy
