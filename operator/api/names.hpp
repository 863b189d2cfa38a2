#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "informer/kube/names.hpp"
#include "informer/kube/resource.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::api {

inline constexpr std::string_view kApiVersion = "loadbalance.caicloud.io/v1alpha2";
inline constexpr kube::Resource kLoadBalancers{kApiVersion, "loadbalancers", "LoadBalancer", true};
inline constexpr kube::Resource kNodeProfiles{kApiVersion, "nodeprofiles", "NodeProfile", false};
inline constexpr kube::Resource kHostInventories{kApiVersion, "hostinventories", "HostInventory", false};
inline constexpr kube::Resource kNodes{"v1", "nodes", "Node", false};
inline constexpr kube::Resource kPods{"v1", "pods", "Pod", true};
inline constexpr kube::Resource kConfigMaps{"v1", "configmaps", "ConfigMap", true};

/// Label and taint keys with this prefix are always ours.
inline constexpr std::string_view kReservedPrefix = "loadbalance.caicloud.io/";
inline constexpr std::string_view kDedicatedTaint = "loadbalance.caicloud.io/dedicated";
inline constexpr std::string_view kLedgerAnnotation = "loadbalance.caicloud.io/claims";
inline constexpr std::string_view kStaticAnnotation = "loadbalance.caicloud.io/static";
inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";
inline constexpr std::string_view kRoleLabelPrefix = "node-role.kubernetes.io/";
/// Rancher's agent records each label that it set as an annotation: this, then the label's key.
inline constexpr std::string_view kRancherAnnotationPrefix = "io.rancher.labels.";

[[nodiscard]] inline bool is_reserved(std::string_view key) {
  return key.starts_with(kReservedPrefix);
}

/// The load balancer's mark that a reserved label key names; empty for any other key.
[[nodiscard]] inline std::string_view mark_in(std::string_view key) {
  return is_reserved(key) ? key.substr(kReservedPrefix.size()) : std::string_view();
}

/// Why a user may not set the key, if it is reserved.
[[nodiscard]] std::optional<std::string> reserved_key_problem(std::string_view key);

}  // namespace lbo::api
