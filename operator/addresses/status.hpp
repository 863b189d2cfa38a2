#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/addresses/cluster.hpp"
#include "operator/api/condition.hpp"

namespace lbo::addresses {

/// The part of a LoadBalancer's status that `spec.providers` leads to, for every provider.
struct ProvidersStatus {
  /// For `accessIPs`: the external addresses, then the floating ones.
  std::vector<std::string> vips;
  /// The spec asks for a floating address, so the nodes' own are not published even if `vips` is empty.
  bool hides_nodes = false;
  /// `ProvidersReady`; absent if there is no provider but `external`.
  std::optional<api::Verdict> ready;
  /// `BackupReady`, which has no part in `Ready`; absent while the agents hold nothing.
  std::optional<api::Verdict> backup;
  /// `providersStatuses`; may be empty.
  boost::json::object statuses;
};

[[nodiscard]] ProvidersStatus providers_status(const api::LoadBalancer& balancer, const Pool& pool,
                                               const Cluster& cluster, kube::Time now);

}  // namespace lbo::addresses
