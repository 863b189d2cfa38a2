#pragma once

#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/api/condition.hpp"
#include "operator/proxy/preset.hpp"

namespace lbo::proxy {

/// The custom resources among `permissions` that the API server does not serve in the version that Traefik
/// watches, each as `tlsroutes.gateway.networking.k8s.io/v1`. A provider loads no route while one is missing.
http::Task<kube::Result<std::vector<std::string>>> missing_crds(kube::Client& client,
                                                                std::vector<Permission> permissions);

/// `missing` is an answer of `missing_crds` that is not empty.
[[nodiscard]] api::Verdict verdict_on_crds(const std::vector<std::string>& missing);

}  // namespace lbo::proxy
