#pragma once

#include <expected>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/cli/snapshot.hpp"
#include "operator/forecast/change.hpp"

namespace lbo::cli {

using forecast::Change;

/// The manifests of `-f` and of `--delete`.
struct PlanInput {
  std::vector<boost::json::object> applied;
  std::vector<boost::json::object> deleted;
};

/// It warns of each subfolder that it passes over.
[[nodiscard]] std::expected<PlanInput, std::string> read_plan_input(const Options& options);

/// The applied objects in their order, then the deleted and the pruned. An invalid manifest is an error, as
/// it would be for `kubectl apply`.
http::Task<std::expected<std::vector<Change>, std::string>> changes_of(kube::Client& client,
                                                                       const Options& options,
                                                                       const PlanInput& input,
                                                                       const Snapshot& stored);

}  // namespace lbo::cli
