#pragma once

#include <chrono>
#include <optional>

#include "informer/http/task.hpp"
#include "informer/kube/selector.hpp"
#include "operator/api/names.hpp"

namespace lbo::pods {

/// The `--pod-cleanup` flags.
struct CleanupOptions {
  enum class Mode { Off, Own, Cluster };

  Mode mode = Mode::Own;
  http::Duration interval = std::chrono::seconds(60);
  /// For how long a pod must have been seen dangling.
  http::Duration grace = std::chrono::seconds(60);
  /// The ownerless DaemonSet pods of others that may be deleted.
  std::optional<kube::Selector> orphans;
};

}  // namespace lbo::pods
