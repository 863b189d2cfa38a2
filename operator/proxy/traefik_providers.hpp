#pragma once

#include "operator/api/load_balancer.hpp"
#include "operator/proxy/preset.hpp"
#include "operator/proxy/traefik_options.hpp"

namespace lbo::proxy {

/// Gives each provider that is on the defaults under which it serves this load balancer's routes and no
/// others, and answers 503 for a backend with no ready pod. The user's own options win.
void set_provider_defaults(const api::LoadBalancer& balancer, TraefikOptions& options, Needs& needs);

}  // namespace lbo::proxy
