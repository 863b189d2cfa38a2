#pragma once

#include <optional>
#include <string>

#include "informer/kube/selector.hpp"
#include "operator/api/custom_object.hpp"
#include "operator/bgp/api/peering.hpp"

namespace lbo::bgp {

inline constexpr kube::Resource kNeighbors{api::kApiVersion, "bgpneighbors", "BGPNeighbor", false};

struct PasswordRef {
  std::string secret;
  std::string key;

  friend bool operator==(const PasswordRef&, const PasswordRef&) = default;
};

struct Neighbor : api::CustomObject {
  SessionSettings settings;
  kube::Selector node_selector;
  std::optional<PasswordRef> password;

  static Neighbor decode(kube::JsonValue json);
};

}  // namespace lbo::bgp
