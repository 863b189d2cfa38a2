#pragma once

#include <optional>
#include <vector>

#include <boost/json/object.hpp>

#include "informer/kube/selector.hpp"
#include "operator/api/field.hpp"

namespace lbo::metallb {

/// MetalLB's lists of selectors match whatever any one of them does.
[[nodiscard]] std::vector<kube::Selector> read_selectors(const api::Field& list);

/// One selector that matches the same, which is empty for an empty list. Nothing if there is no such
/// selector.
[[nodiscard]] std::optional<kube::Selector> as_one_selector(const std::vector<kube::Selector>& selectors);

[[nodiscard]] boost::json::object selector_json(const kube::Selector& selector);

}  // namespace lbo::metallb
