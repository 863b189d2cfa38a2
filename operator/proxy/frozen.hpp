#pragma once

#include "operator/api/load_balancer.hpp"

namespace lbo::proxy {

/// Whether a load balancer's spec is not to be acted on. Its nodes, objects and addresses stay as they are.
[[nodiscard]] inline bool is_frozen(const api::LoadBalancer& balancer,
                                    const api::AllowedNamespaces& allowed) {
  return balancer.invalid || !allowed.allows(balancer.ns);
}

}  // namespace lbo::proxy
