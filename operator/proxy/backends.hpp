#pragma once

#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/api/load_balancer.hpp"

namespace lbo::proxy {

/// Reads the Services that `spec.proxy.ports` names, and returns a line for each entry that leads nowhere.
/// `balancer` outlives the task.
http::Task<kube::Result<std::vector<std::string>>> missing_backends(kube::Client& client,
                                                                    const api::LoadBalancer& balancer);

}  // namespace lbo::proxy
