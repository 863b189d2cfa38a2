#pragma once

#include <memory>
#include <string>
#include <variant>

#include <boost/json/object.hpp>

#include "operator/api/host_inventory.hpp"
#include "operator/api/load_balancer.hpp"
#include "operator/api/node_profile.hpp"
#include "operator/service/service.hpp"

namespace lbo::forecast {

/// One request that `kubectl apply` or `kubectl delete` would send, for an object that matters to a plan.
struct Change {
  struct Deletion {};

  kube::Resource kind;
  /// For a ConfigMap or a Secret, only its name: it is in the operator's namespace.
  std::string key;
  /// A ConfigMap or a Secret stays a manifest.
  std::variant<Deletion, std::shared_ptr<const api::HostInventory>, std::shared_ptr<const api::NodeProfile>,
               std::shared_ptr<const api::LoadBalancer>, std::shared_ptr<const service::Service>,
               boost::json::object>
      object;
};

}  // namespace lbo::forecast
