#include "operator/proxy/pod_template.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "operator/api/object_meta.hpp"
#include "operator/api/text.hpp"
#include "operator/desired/json_edit.hpp"
#include "operator/proxy/drain.hpp"
#include "operator/proxy/given_template.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/overlay.hpp"
#include "operator/proxy/traefik_options.hpp"

namespace lbo::proxy {

namespace {

namespace json = boost::json;
using desired::array_at;
using desired::object_at;

constexpr std::string_view kConfigVolume = "lb-operator-config";

std::optional<std::string> config_key_problem(const api::ProxySpec& proxy, std::string_view key) {
  if (proxy.type == kTraefik) return traefik_option_problem(key);
  if (is_config_map_key(key)) return std::nullopt;
  return "must be a file name of letters, digits, '-', '_' and '.'";
}

/// Checks what rendering relies on, and leaves the rest to the API server.
void check_template(const api::ProxySpec& proxy, const api::Field& pod) {
  for (const api::Field& map :
       {pod["metadata"]["labels"], pod["metadata"]["annotations"], pod["spec"]["nodeSelector"]}) {
    for (const auto& [key, value] : map.entries()) std::ignore = value.text();
  }
  for (const api::Field& item : pod["spec"]["tolerations"].items()) std::ignore = item.object();

  std::vector<std::string> names;
  const api::Field containers = pod["spec"]["containers"];
  for (const api::Field& container : containers.items()) {
    const std::string name = container["name"].text();
    const bool is_preset = proxy.type == kTraefik && name == kTraefik;
    const bool takes_image = proxy.type != kTraefik && names.empty() && !proxy.image.empty();
    if (name.empty()) container["name"].reject("is missing");
    if (std::ranges::contains(names, name)) container["name"].reject("is used twice");
    if (container["image"].text().empty() && !is_preset && !takes_image) {
      container["image"].reject(proxy.type == kTraefik
                                    ? "is missing; to change the preset's container, name it traefik"
                                    : "is missing");
    }
    names.push_back(name);
  }
  if (names.empty() && proxy.type != kTraefik) containers.reject("must hold the proxy's container");
}

/// Nothing if the container declares no TCP port.
std::optional<json::object> first_port_probe(const json::object& container, bool host_network) {
  for (const json::value& item : items_of(container, "ports")) {
    const json::object& port = as_object(item);
    const std::string_view protocol = text_of(port, "protocol");
    if (!port.contains("containerPort") || (!protocol.empty() && protocol != "TCP")) continue;
    json::object address{{"port", port.at("containerPort")}};
    if (host_network && !is_wildcard(text_of(port, "hostIP"))) address["host"] = text_of(port, "hostIP");
    return json::object{{"tcpSocket", std::move(address)}, {"periodSeconds", 2}, {"failureThreshold", 2}};
  }
  return std::nullopt;
}

void set_proxy_fields(const api::ProxySpec& proxy, json::object& spec) {
  if (!proxy.service_account.empty()) spec["serviceAccountName"] = proxy.service_account;
  json::object& container = spec.at("containers").at(0).as_object();
  if (!proxy.image.empty()) container["image"] = proxy.image;
  if (!proxy.resources.empty()) container["resources"] = proxy.resources;
}

void set_placement(const api::LoadBalancer& balancer, const std::vector<api::Toleration>& additional,
                   json::object& spec) {
  if (!balancer.nodes.empty()) {
    object_at(spec, "nodeSelector")[balancer.node_label()] = "true";
    // Any value: on a shared node, the taint names the oldest load balancer.
    array_at(spec, "tolerations")
        .push_back(api::Toleration{.key = std::string(api::kDedicatedTaint)}.to_json());
  }
  for (const api::Toleration& toleration : additional) {
    array_at(spec, "tolerations").push_back(toleration.to_json());
  }
}

}  // namespace

bool is_config_map_key(std::string_view key) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !key.empty() && key.size() <= 253 && key != "." && !key.starts_with("..") &&
         std::ranges::all_of(key, allowed);
}

json::object proxy_labels(const api::LoadBalancer& balancer) {
  return {{api::kCreatedByLabel, balancer.mark()}, {api::kProxyLabel, balancer.proxy->type}};
}

std::optional<std::string> template_problem(const api::ProxySpec& proxy) {
  const json::value given = proxy.pod_template;
  std::vector<std::string> problems;
  check_template(proxy, api::Field(&given, "spec.proxy.template", problems));
  for (const auto& [key, value] : proxy.config) {
    api::Field(nullptr, "spec.proxy.config", problems).check(key, config_key_problem(proxy, key));
  }
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
  if (!problems.empty()) return api::sample_of(problems, "; ");
  if (is_erased(given_spec(proxy), "containers") || is_erased(proxy.pod_template, "spec")) {
    return "spec.proxy.template: removes every container; leave out the null";
  }
  return std::nullopt;
}

Preset custom_preset(const api::LoadBalancer& balancer) {
  const bool has_config = !balancer.proxy->config.empty();
  const json::array& given = items_of(given_spec(*balancer.proxy), "containers");
  // A null counts as a probe, and so asks for none.
  const bool has_probe = std::ranges::any_of(
      given, [](const json::value& container) { return as_object(container).contains("readinessProbe"); });

  bool is_probed = has_probe;
  json::array containers;
  for (const json::value& one : given) {
    json::object container{{"name", one.at("name")}};
    if (has_config) {
      container["volumeMounts"] = json::array{
          json::object{{"name", kConfigVolume}, {"mountPath", kConfigMountPath}, {"readOnly", true}}};
    }
    if (auto probe =
            is_probed ? std::nullopt : first_port_probe(as_object(one), uses_host_network(balancer))) {
      container["readinessProbe"] = std::move(*probe);
      is_probed = true;
    }
    containers.push_back(std::move(container));
  }
  Preset preset{.shutdown = shutdown_of(*balancer.proxy)};
  if (has_config || is_probed != has_probe) preset.pod_spec["containers"] = std::move(containers);
  if (has_config) {
    preset.pod_spec["volumes"] = json::array{json::object{
        {"name", kConfigVolume}, {"configMap", json::object{{"name", workload_name(balancer)}}}}};
  }
  return preset;
}

json::object pod_template(const api::LoadBalancer& balancer, const Preset& preset,
                          const std::vector<api::Toleration>& additional_tolerations) {
  const api::ProxySpec& proxy = *balancer.proxy;
  json::object defaults = preset.pod_spec;
  if (uses_host_network(balancer)) {
    defaults["hostNetwork"] = true;
    defaults["dnsPolicy"] = "ClusterFirstWithHostNet";
  }
  json::object pod{{"spec", std::move(defaults)}};
  overlay(pod, proxy.pod_template);
  set_proxy_fields(proxy, object_at(pod, "spec"));
  set_placement(balancer, additional_tolerations, object_at(pod, "spec"));
  set_shutdown(preset.shutdown, object_at(pod, "spec"));
  overlay(object_at(object_at(pod, "metadata"), "labels"), proxy_labels(balancer));

  const std::string revision =
      desired::digest(json::serialize(pod) + json::serialize(json::value_from(proxy.config)) + preset.routes);
  object_at(object_at(pod, "metadata"), "annotations")[api::kRevisionAnnotation] = revision;
  return pod;
}

}  // namespace lbo::proxy
