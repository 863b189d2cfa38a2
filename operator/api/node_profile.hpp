#pragma once

#include <vector>

#include "informer/kube/labels.hpp"
#include "operator/api/custom_object.hpp"
#include "operator/api/node_choice.hpp"
#include "operator/api/taint.hpp"

namespace lbo::api {

struct NodeProfile : CustomObject {
  NodeChoice nodes;
  /// With the roles' labels.
  kube::Labels labels;
  std::vector<Taint> taints;

  static NodeProfile decode(kube::JsonValue json);
};

}  // namespace lbo::api
