#pragma once

#include "informer/kube/client.hpp"
#include "operator/cli/options.hpp"
#include "operator/forecast/settings.hpp"

namespace lbo::cli {

/// The settings of the operator in the cluster, from the arguments of its Deployment or else its pod. A flag
/// in `options` wins. Both arguments outlive the task.
http::Task<forecast::Settings> operator_settings(kube::Client& client, const Options& options);

}  // namespace lbo::cli
