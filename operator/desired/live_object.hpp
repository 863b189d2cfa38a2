#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "informer/kube/labels.hpp"
#include "operator/api/object_meta.hpp"

namespace lbo::desired {

/// Must be the client's.
inline constexpr std::string_view kFieldManager = "lb-operator";

/// The owner's key, since a cluster-scoped object can have no reference to a namespaced owner.
inline constexpr std::string_view kOwnerAnnotation = "loadbalance.caicloud.io/owner";
/// Binds the owner annotation to one object, so that it means nothing on a copy.
inline constexpr std::string_view kSealAnnotation = "loadbalance.caicloud.io/seal";
/// A digest of what was last applied.
inline constexpr std::string_view kAppliedAnnotation = "loadbalance.caicloud.io/applied";

[[nodiscard]] std::string seal(std::string_view owner_key, std::string_view object_key);

/// What the caches keep of an object of any kind: none of its content.
struct LiveObject : api::ObjectMeta {
  /// The key of the owner whose set it is in; empty if the seal does not hold.
  std::string owner;
  /// Those with the reserved prefix.
  kube::Labels annotations;
  /// The JSON of our managed fields, by top-level field. Split so, objects of one shape share most of it.
  kube::Labels owned_fields;
  /// `spec.replicas`, for a kind that is read in full.
  std::optional<std::int64_t> replicas;

  static LiveObject decode(kube::JsonValue json);

  /// False for a change of status, or of others' fields.
  [[nodiscard]] bool differs_from(const LiveObject& other) const;
};

}  // namespace lbo::desired
