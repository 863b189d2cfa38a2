#pragma once

#include <functional>

#include "informer/kube/client.hpp"
#include "operator/nodes/planner.hpp"

namespace lbo::cli {

/// Sends a node its plan and prints what changed. After a conflict it reads the node and plans again, a
/// bounded number of times. Returns the plan that landed, or in a dry run would have.
http::Task<kube::Result<nodes::Plan>> patch_once(kube::Client& client, api::Node node,
                                                 std::function<nodes::Plan(const api::Node&)> plan_for);

}  // namespace lbo::cli
