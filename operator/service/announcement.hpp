#pragma once

#include <map>
#include <memory>

#include "operator/addresses/cluster.hpp"
#include "operator/api/condition.hpp"

namespace lbo::service {

/// Addresses with the same verdict share it.
using Announcements = std::map<net::Ip, std::shared_ptr<const api::Verdict>>;

/// Whether each address that the load balancer serves for a Service answers. One that has not reached the
/// agents' orders yet is left out. No verdict names the holder, so a failover writes no Service.
[[nodiscard]] Announcements announcements_of(const api::LoadBalancer& balancer, const addresses::Pool& pool,
                                             const addresses::Cluster& cluster, kube::Time now);

}  // namespace lbo::service
