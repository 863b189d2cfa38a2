#pragma once

#include <optional>
#include <set>
#include <string>

#include "informer/kube/selector.hpp"
#include "operator/api/field.hpp"
#include "operator/api/names.hpp"

namespace lbo::api {

/// The part of `spec.nodes` that says which nodes are meant: names or a selector, never both.
struct NodeChoice {
  std::set<std::string, std::less<>> names;
  std::optional<kube::Selector> selector;
  /// How many nodes a selector may give a NoSchedule or NoExecute taint.
  Amount limit{50, true};

  static NodeChoice read(const Field& nodes);
  [[nodiscard]] bool empty() const { return names.empty() && !selector; }

  friend bool operator==(const NodeChoice&, const NodeChoice&) = default;
};

}  // namespace lbo::api
