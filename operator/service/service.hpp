#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "informer/kube/labels.hpp"
#include "informer/kube/time.hpp"
#include "informer/object.hpp"
#include "operator/api/condition.hpp"
#include "operator/net/ip.hpp"

/// Services of type LoadBalancer: which address each gets, and which load balancer serves it.
namespace lbo::service {

using net::Ip;

inline constexpr std::string_view kBalancerAnnotation = "loadbalance.caicloud.io/load-balancer";
inline constexpr std::string_view kAddressesAnnotation = "loadbalance.caicloud.io/addresses";
inline constexpr std::string_view kSharingAnnotation = "loadbalance.caicloud.io/sharing-key";

inline constexpr std::string_view kAssignedCondition = "loadbalance.caicloud.io/AddressAssigned";
inline constexpr std::string_view kAnnouncedCondition = "loadbalance.caicloud.io/Announced";

struct Port {
  std::int64_t number = 0;
  kube::Symbol protocol;

  friend bool operator==(const Port&, const Port&) = default;
};

/// What decides whether two Services may have one address.
struct Sharing {
  /// Empty for a Service that shares with none.
  std::string key;
  std::vector<Port> ports;
  /// `externalTrafficPolicy: Local`.
  bool local = false;
  kube::Labels selector;

  friend bool operator==(const Sharing&, const Sharing&) = default;
};

/// The addresses that a Service asks for.
struct Request {
  /// The annotation or field that asks.
  std::string_view field;
  /// At most one of each family.
  std::vector<Ip> addresses;
  /// Why it cannot be read, with the field and the remedy.
  std::string problem;
};

/// What a Service of type LoadBalancer asks for.
struct Spec {
  enum class FamilyPolicy { Single, Prefer, Require };

  kube::Labels labels;
  kube::Symbol load_balancer_class;
  /// `kBalancerAnnotation`, and MetalLB's `address-pool`.
  std::string balancer;
  std::string pool;
  Request request;
  Sharing sharing;
  /// For each of `ipFamilies`, whether it is IPv6.
  std::vector<bool> families;
  FamilyPolicy policy = FamilyPolicy::Single;
};

struct StoredCondition {
  api::Verdict verdict;
  std::optional<kube::Time> since;
};

struct Service : informer::Object {
  std::optional<kube::Time> created;
  bool deleting = false;
  /// Null unless its type is LoadBalancer.
  std::shared_ptr<const Spec> spec;
  std::vector<Ip> external_ips;
  /// The first of `ipFamilies`, whatever its type.
  bool is_ipv6_first = false;

  /// From `status.loadBalancer.ingress`.
  std::vector<Ip> addresses;
  /// One of them has `ipMode: Proxy`, which kube-proxy does not translate.
  bool has_proxy_mode = false;
  /// Our two conditions; null if absent.
  std::shared_ptr<const StoredCondition> assigned;
  std::shared_ptr<const StoredCondition> announced;

  static Service decode(kube::JsonValue json);
};

}  // namespace lbo::service
