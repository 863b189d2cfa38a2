#pragma once

#include <optional>
#include <string_view>

#include "informer/kube/symbol.hpp"
#include "informer/object.hpp"
#include "operator/api/names.hpp"

namespace lbo::api {

inline constexpr kube::Resource kDaemonSets{"apps/v1", "daemonsets", "DaemonSet", true};
inline constexpr kube::Resource kDeployments{"apps/v1", "deployments", "Deployment", true};
inline constexpr kube::Resource kReplicaSets{"apps/v1", "replicasets", "ReplicaSet", true};

/// On every object made for a LoadBalancer, and on its pods: its mark, and its proxy's type.
inline constexpr std::string_view kCreatedByLabel = "loadbalance.caicloud.io/created-by";
inline constexpr std::string_view kProxyLabel = "loadbalance.caicloud.io/proxy";
/// On a workload and its pods: a digest of the pod template and the configuration.
inline constexpr std::string_view kRevisionAnnotation = "loadbalance.caicloud.io/revision";

struct OwnerReference {
  kube::Symbol api_version;
  kube::Symbol kind;
  kube::Symbol name;
  kube::Symbol uid;

  /// In any version of the resource's group.
  [[nodiscard]] bool is_a(const kube::Resource& resource) const;

  friend bool operator==(const OwnerReference&, const OwnerReference&) = default;
};

/// An object of any kind, as far as its owners and its deletion go.
struct ObjectMeta : informer::Object {
  std::optional<OwnerReference> controller;
  /// Also those that are not its controller.
  bool has_owners = false;
  bool deleting = false;

  static ObjectMeta decode(kube::JsonValue json);
  /// Takes one field of `metadata` if it is one of the above, and says whether it was.
  bool read_metadata(std::string_view field, kube::JsonValue value);

  [[nodiscard]] bool controlled_by(const kube::Resource& resource) const {
    return controller && controller->is_a(resource);
  }
};

}  // namespace lbo::api
