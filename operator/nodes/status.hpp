#pragma once

#include <vector>

#include <boost/json/object.hpp>

#include "operator/api/condition.hpp"

namespace lbo::nodes {

/// A source's status as it should be.
struct Status {
  /// All but `observedGeneration` and `conditions`.
  boost::json::object fields;
  /// The last one is `Ready`.
  std::vector<api::Condition> conditions;
};

}  // namespace lbo::nodes
