#pragma once

#include "informer/kube/selector.hpp"
#include "operator/api/field.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::api {

/// Reads `matchLabels` and `matchExpressions`.
[[nodiscard]] kube::Selector read_selector(const Field& field);

}  // namespace lbo::api
