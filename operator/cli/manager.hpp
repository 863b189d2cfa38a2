#pragma once

#include <optional>

#include "operator/cli/options.hpp"
#include "operator/inventory/inventory_controller.hpp"
#include "operator/loadbalancer/load_balancer_controller.hpp"
#include "operator/profile/profile_controller.hpp"
#include "operator/runtime/caches.hpp"
#include "operator/runtime/events.hpp"

namespace lbo::cli {

/// Owns the controllers, and starts and stops them in order.
class Manager {
 public:
  Manager(const http::Executor& executor, kube::Client& client, runtime::Metrics& metrics,
          const Options& options);

  /// Runs until it is asked to stop or loses the lease, and returns the exit code.
  http::Task<int> run();
  void request_stop(int exit_code);

  [[nodiscard]] bool may_write() const { return !elector_ || elector_->may_write(); }
  [[nodiscard]] std::optional<std::string> why_not_ready() const { return caches_.problem(); }

 private:
  http::Task<void> lead();
  http::Task<void> hold_lease();
  http::Task<void> shut_down();

  runtime::Caches caches_;
  runtime::EventRecorder events_;
  runtime::Environment environment_;
  std::optional<runtime::LeaderElector> elector_;
  nodes::NodeController nodes_;
  inventory::InventoryController inventories_;
  profile::ProfileController profiles_;
  loadbalancer::LoadBalancerController balancers_;
  http::Signal stop_requested_;
  std::optional<int> exit_code_;
};

}  // namespace lbo::cli
