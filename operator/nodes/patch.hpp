#pragma once

#include <string>

#include "informer/kube/client.hpp"
#include "operator/nodes/planner.hpp"

namespace lbo::nodes {

/// The node as the plan leaves it. Others' taints keep their order and their `timeAdded`.
[[nodiscard]] api::Node applied(api::Node node, const Plan& plan);

/// A merge patch of the changed keys. Its resourceVersion makes it fail if the node has changed since,
/// which is all that protects others' taints: any write replaces the whole list.
[[nodiscard]] std::string patch_body(const api::Node& node, const Plan& plan);

/// Sends the plan, and returns the node as it is now.
http::Task<kube::Result<api::Node>> send_patch(kube::Client& client, const api::Node& node, Plan plan);

/// The node as the server has it, past any cache.
http::Task<kube::Result<api::Node>> read_node(kube::Client& client, std::string name);

}  // namespace lbo::nodes
