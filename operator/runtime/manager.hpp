#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "informer/http/event_loop.hpp"
#include "informer/reflector.hpp"
#include "operator/runtime/environment.hpp"
#include "operator/runtime/leader_election.hpp"

namespace lbo::runtime {

struct ManagerOptions {
  /// The `reportingController` of Events, such as `example.com/my-operator`.
  std::string name = "operator";
  /// The manager sets `may_write` and `on_request` itself.
  kube::ClientOptions client;
  /// Empty: that of the kubeconfig's context, or of the pod.
  std::string own_namespace;
  int workers = 1;
  /// As for `HealthServer::listen`, or `0` for none. The two may be the same.
  std::string metrics_address = ":8080";
  std::string probe_address = ":8081";
  bool leader_elect = false;
  /// By default in `own_namespace`.
  LeaseOptions lease;
  informer::WatchTiming timing;
};

/// The life of an operator. It serves probes and metrics, fills the caches, wins the election, and starts the
/// controllers. On SIGTERM or SIGINT it lets their work end, sends the last Events, releases the Lease, and
/// cancels and awaits every coroutine.
class Manager {
 public:
  /// Fails on bad credentials or options, or an address that it cannot listen on.
  static std::expected<std::unique_ptr<Manager>, std::string> create(http::EventLoop& loop,
                                                                     kube::Config config,
                                                                     ManagerOptions options);
  virtual ~Manager() = default;

  /// What controllers are made from, before `run`.
  [[nodiscard]] virtual Environment& environment() = 0;

  /// Called on winning an election. Caches that it tells to `relist` are waited for before anything starts.
  virtual void on_elected(std::function<void()> handler) = 0;
  /// Adds a step of the start. The steps run in order; then each `Controller` that they left out is started.
  virtual void on_start(std::function<http::Task<void>()> step) = 0;
  /// Adds a step that runs first when it is asked to stop, while the caches, the client and the probes still
  /// work. Shutdown waits for it, however long it takes.
  virtual void on_stop(std::function<http::Task<void>()> step) = 0;
  /// Adds a check to `/readyz`, after that of the caches. It returns why the process is not ready, or
  /// nothing.
  virtual void add_ready_check(std::function<std::optional<std::string>()> check) = 0;

  /// Returns the exit code: 0 after a signal, 1 after losing the Lease. The loop cannot run again.
  virtual int run() = 0;
  virtual void request_stop(int exit_code) = 0;
};

}  // namespace lbo::runtime
