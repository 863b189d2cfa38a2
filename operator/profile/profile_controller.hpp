#pragma once

#include "operator/api/node_profile.hpp"
#include "operator/nodes/status_reporter.hpp"

namespace lbo::profile {

/// Keeps a source on the board for each NodeProfile, and reports on it.
class ProfileController {
 public:
  ProfileController(runtime::Environment& environment, nodes::NodeController& nodes);

  /// Before `NodeController::start`.
  void start();
  void relist() { profiles_.relist(); }

 private:
  nodes::NodeController& nodes_;
  informer::Informer<api::NodeProfile>& profiles_;
  nodes::StatusReporter reporter_;
};

}  // namespace lbo::profile
