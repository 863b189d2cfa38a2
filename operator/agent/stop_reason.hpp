#pragma once

#include "operator/agent/core/departure.hpp"
#include "operator/agent/options.hpp"
#include "operator/api/object_meta.hpp"
#include "operator/runtime/caches.hpp"
#include "operator/runtime/environment.hpp"

namespace lbo::agent {

/// Asks the API server why the agent was told to stop.
class StopInquiry {
 public:
  /// Watches the agent's DaemonSet from the start: an uninstall takes the agent's rights away, but a watch
  /// that is open still brings the deletion.
  StopInquiry(runtime::Environment& environment, const Options& options);

  http::Task<StopReason> ask();

 private:
  /// `NodeSelected` if the object is there and stays.
  http::Task<StopReason> look_for(kube::Target target);

  runtime::Environment& environment_;
  const Options& options_;
  bool daemon_set_deleted_ = false;
};

}  // namespace lbo::agent
