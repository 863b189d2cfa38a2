#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/api/load_balancer.hpp"
#include "operator/proxy/traefik_mounts.hpp"
#include "operator/proxy/traefik_options.hpp"

/// What Traefik gets from a file of ours: the readiness route, `spec.proxy.ports` and the default
/// certificate.
///
/// Traefik's /ping answers 200 before any Ingress is loaded, and even if none may be read. So each load
/// balancer has a canary Ingress, and the readiness route refers to the canary's backend. Traefik can build
/// that route only once it has loaded the canary, which it loads together with every other Ingress.
namespace lbo::proxy {

inline constexpr std::string_view kReadinessPath = "/.well-known/lb-operator/ready";

[[nodiscard]] boost::json::object canary_service();
[[nodiscard]] boost::json::object canary_ingress(const api::LoadBalancer& balancer);
[[nodiscard]] std::string routes_file(const api::LoadBalancer& balancer);

/// The option under which the readiness route might never answer, if there is one.
[[nodiscard]] std::optional<std::string> option_against_canary(const api::LoadBalancer& balancer,
                                                               const TraefikOptions& options);

/// `mount_routes`, and the options that the routes need.
[[nodiscard]] std::expected<std::vector<Mount>, std::string> load_routes(const api::LoadBalancer& balancer,
                                                                         TraefikOptions& options);

}  // namespace lbo::proxy
