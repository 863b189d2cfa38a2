#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/api/taint.hpp"

namespace lbo::forecast {

struct Eviction {
  /// `namespace/name`.
  std::string pod;
  /// For how long its tolerations put it off.
  std::int64_t after_seconds = 0;
};

/// The pods on a node that the NoExecute ones among `new_taints` would evict.
http::Task<kube::Result<std::vector<Eviction>>> find_evictions(kube::Client& client, std::string node,
                                                               std::vector<api::Taint> new_taints);

}  // namespace lbo::forecast
