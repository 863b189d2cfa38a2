#include "operator/cli/manager.hpp"

#include <format>

#include <boost/asio/ip/host_name.hpp>

#include "operator/api/text.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::cli {
namespace {

/// For the work in hand and its Events. A hand-over waits for it.
constexpr std::chrono::milliseconds kShutdownGrace{1500};

}  // namespace

Manager::Manager(const http::Executor& executor, kube::Client& client, runtime::Metrics& metrics,
                 const Options& options)
    : caches_(executor, client, metrics, options.timing),
      events_(executor, client, boost::asio::ip::host_name()),
      environment_{executor, client, caches_, metrics, events_, options.own_namespace, options.workers},
      nodes_(environment_),
      inventories_(environment_, nodes_),
      profiles_(environment_, nodes_),
      balancers_(environment_, nodes_, options.proxy),
      stop_requested_(executor) {
  // A dry run writes nothing, so it must neither take the lease nor wait for it.
  if (options.leader_elect && !options.dry_run) elector_.emplace(executor, client, options.lease);
  auto& leading =
      metrics.gauge({"leader_election_master_status", "1 if this process may write, 0 on a standby."},
                    {{"name", options.lease.name}});
  auto& unsent = metrics.gauge({"lb_operator_pending_events", "Events that are still to be sent."});
  metrics.before_scrape([this, &leading, &unsent] {
    leading.Set(may_write() ? 1 : 0);
    unsent.Set(static_cast<double>(events_.queued()));
  });
}

http::Task<int> Manager::run() {
  caches_.start();
  http::spawn(environment_.executor, events_.run());
  http::spawn(environment_.executor, lead());
  while (!exit_code_) co_await stop_requested_.wait();
  co_await shut_down();
  co_return *exit_code_;
}

void Manager::request_stop(int exit_code) {
  if (!exit_code_) exit_code_ = exit_code;
  stop_requested_.notify_all();
}

http::Task<void> Manager::lead() {
  co_await caches_.synced();
  if (elector_) {
    co_await elector_->acquire();
    http::spawn(environment_.executor, hold_lease());
    // The last leader may have marked nodes for an object that our watch has not brought yet, and we would
    // release them. Nodes need no such list: a patch from a stale one fails.
    inventories_.relist();
    profiles_.relist();
    balancers_.relist();
    co_await caches_.synced();
  }
  if (exit_code_) co_return;
  co_await inventories_.start();
  profiles_.start();
  balancers_.start();
  nodes_.start();
  log::info({.reason = "Started"}, "watching " + api::counted(nodes_.informer().size(), "node"));
}

http::Task<void> Manager::hold_lease() {
  co_await elector_->hold();
  // Starting afresh is the one sure way to drop all that was decided as the leader.
  request_stop(1);
}

http::Task<void> Manager::shut_down() {
  const auto deadline = std::chrono::steady_clock::now() + kShutdownGrace;
  for (runtime::Controller* controller : environment_.controllers) controller->stop();
  for (runtime::Controller* controller : environment_.controllers) co_await controller->stopped(deadline);
  co_await events_.flush(deadline);
  if (elector_) co_await elector_->release();
}

}  // namespace lbo::cli
