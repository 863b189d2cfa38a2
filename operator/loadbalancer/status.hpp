#pragma once

#include "operator/loadbalancer/observation.hpp"
#include "operator/nodes/status.hpp"

namespace lbo::loadbalancer {

[[nodiscard]] nodes::Status status_of(const api::LoadBalancer& balancer, const Observation& seen);

}  // namespace lbo::loadbalancer
