#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

#include "operator/api/load_balancer.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/preset.hpp"

namespace lbo::proxy {

/// With its registry, since CRI-O refuses a short name.
inline constexpr std::string_view kTraefikImage = "docker.io/library/traefik:v3.7.13";
inline constexpr std::string_view kTraefikController = "traefik.io/ingress-controller";
inline constexpr std::string_view kTraefikGatewayController = "traefik.io/gateway-controller";

/// Whether the server has taken the canary's Ingress and Service.
enum class Canary : std::uint8_t { Available, Refused };

/// The load balancer has a proxy. An error names the field that cannot be honoured.
[[nodiscard]] std::expected<Preset, std::string> traefik_preset(const api::LoadBalancer& balancer,
                                                                Canary canary);

}  // namespace lbo::proxy
