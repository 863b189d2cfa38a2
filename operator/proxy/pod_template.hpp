#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/api/load_balancer.hpp"
#include "operator/api/toleration.hpp"
#include "operator/proxy/preset.hpp"

/// Every function here takes a load balancer that has a proxy.
namespace lbo::proxy {

/// Where a proxy other than Traefik finds `config`, a file for each key.
inline constexpr std::string_view kConfigMountPath = "/etc/lb-operator";

/// The labels of every object and pod.
[[nodiscard]] boost::json::object proxy_labels(const api::LoadBalancer& balancer);

/// Names each wrong field of `template` and `config`. The functions below need a spec without a problem.
[[nodiscard]] std::optional<std::string> template_problem(const api::ProxySpec& proxy);

/// What a proxy other than Traefik starts from: the mounts of its `config` and, if no container has a
/// readiness probe, one of the first TCP port.
[[nodiscard]] Preset custom_preset(const api::LoadBalancer& balancer);

/// The preset, then `template`, then the other fields of `proxy` and what ties the pods to the load balancer.
[[nodiscard]] boost::json::object pod_template(const api::LoadBalancer& balancer, const Preset& preset,
                                               const std::vector<api::Toleration>& additional_tolerations);

[[nodiscard]] bool is_config_map_key(std::string_view key);

}  // namespace lbo::proxy
