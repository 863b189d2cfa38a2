#include "operator/runtime/manager.hpp"

#include <csignal>
#include <format>

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/signal_set.hpp>

#include "operator/runtime/caches.hpp"
#include "operator/runtime/controller.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/health_server.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"
#include "operator/runtime/process_metrics.hpp"

namespace lbo::runtime {
namespace {

/// For the work in hand and its Events. A hand-over waits for it.
constexpr std::chrono::milliseconds kShutdownGrace{1500};
/// For cancelled coroutines to unwind.
constexpr std::chrono::seconds kUnwindGrace{5};

void count_request(Metrics& metrics, const std::string& host, std::string_view method, int status,
                   http::Duration took) {
  metrics
      .counter({"rest_client_requests_total", "Requests to the API server, by status code and method."},
               {{"host", host},
                {"method", std::string(method)},
                {"code", status == 0 ? "<error>" : std::to_string(status)}})
      .Increment();
  metrics
      .histogram({"rest_client_request_duration_seconds", "How long requests to the API server took."},
                 {{"host", host}, {"verb", std::string(method)}})
      .Observe(to_seconds(took));
}

class RunningManager final : public Manager {
 public:
  RunningManager(http::EventLoop& loop, std::unique_ptr<kube::Client> client, ManagerOptions options)
      : loop_(loop),
        options_(std::move(options)),
        signals_(loop.executor(), SIGTERM, SIGINT),
        client_(std::move(client)),
        tasks_(loop.executor()),
        caches_(loop.executor(), *client_, metrics_, tasks_, options_.timing),
        events_(loop.executor(), *client_, clock_, options_.name, boost::asio::ip::host_name()),
        environment_{loop.executor(),        *client_,        caches_, metrics_, events_, clock_, tasks_,
                     options_.own_namespace, options_.workers},
        stop_requested_(loop.executor()) {
    // A dry run writes nothing, so it must neither take the lease nor wait for it.
    if (options_.leader_elect && !options_.client.dry_run) {
      elector_.emplace(loop.executor(), *client_, options_.lease);
    }
    export_metrics();
  }

  ~RunningManager() override { loop_.abandon(); }

  [[nodiscard]] Environment& environment() override { return environment_; }
  void on_elected(std::function<void()> handler) override { elected_.push_back(std::move(handler)); }
  void on_start(std::function<http::Task<void>()> step) override { start_steps_.push_back(std::move(step)); }
  void on_stop(std::function<http::Task<void>()> step) override { stop_steps_.push_back(std::move(step)); }
  void add_ready_check(std::function<std::optional<std::string>()> check) override {
    ready_checks_.push_back(std::move(check));
  }

  int run() override {
    signals_.async_wait([this](const boost::system::error_code&, int) {
      log::info({.reason = "Stopping"}, "stopping");
      request_stop(0);
    });
    return loop_.finish(live());
  }

  void request_stop(int exit_code) override {
    if (!exit_code_) exit_code_ = exit_code;
    stop_requested_.notify_all();
  }

  [[nodiscard]] bool may_write() const { return leading() && caches_.trusted(); }
  void note_request(std::string_view method, int status, http::Duration took) {
    count_request(metrics_, client_->host(), method, status, took);
  }

  std::expected<void, std::string> listen() {
    struct Port {
      std::string_view flag;
      Routes routes;
    };
    std::map<std::string, Port> ports;
    const auto route = [&](std::string_view flag, const std::string& address, const std::string& path,
                           auto reply) {
      if (address != "0") ports.try_emplace(address, flag).first->second.routes[path] = reply;
    };
    route("--metrics-bind-address", options_.metrics_address, "/metrics", [this] {
      return Reply{.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics_.scrape()};
    });
    route("--health-probe-bind-address", options_.probe_address, "/healthz",
          [] { return Reply{.body = "ok\n"}; });
    route("--health-probe-bind-address", options_.probe_address, "/readyz", [this] {
      const auto problem = why_not_ready();
      return Reply{.status = problem ? 503 : 200, .body = problem.value_or("ok") + "\n"};
    });

    for (auto& [address, port] : ports) {
      const std::string path = port.routes.begin()->first;
      auto server = HealthServer::listen(loop_.executor(), address, std::move(port.routes));
      if (!server) return std::unexpected(std::format("{}: {}", port.flag, server.error()));
      log::debug({.reason = "Listening"}, std::format("serving {} on {}", path, (*server)->address()));
      servers_.push_back(std::move(*server));
    }
    return {};
  }

 private:
  [[nodiscard]] bool leading() const { return !elector_ || elector_->may_write(); }

  [[nodiscard]] std::optional<std::string> why_not_ready() const {
    std::optional<std::string> problem = caches_.problem();
    for (const auto& check : ready_checks_) problem = problem.or_else(check);
    return problem;
  }

  void export_metrics() {
    export_process_metrics(metrics_);
    export_stall_metrics(metrics_, loop_);
    auto& leader =
        metrics_.gauge({"leader_election_master_status", "1 if this process may write, 0 on a standby."},
                       {{"name", options_.lease.name}});
    auto& unsent = metrics_.gauge({"lb_operator_pending_events", "Events that are still to be sent."});
    metrics_.before_scrape([this, &leader, &unsent] {
      leader.Set(leading() ? 1 : 0);
      unsent.Set(static_cast<double>(events_.queued()));
    });
  }

  http::Task<int> live() {
    caches_.start();
    tasks_.spawn(events_.run());
    tasks_.spawn(lead());
    while (!exit_code_) co_await stop_requested_.wait();
    for (const auto& step : stop_steps_) co_await step();
    co_await shut_down();
    co_return *exit_code_;
  }

  http::Task<void> lead() {
    co_await caches_.synced();
    if (elector_) {
      co_await elector_->acquire();
      tasks_.spawn(hold_lease());
      for (const auto& handler : elected_) handler();
      co_await caches_.synced();
    }
    if (exit_code_) co_return;
    for (const auto& step : start_steps_) co_await step();
    for (Controller* controller : environment_.controllers) controller->start();
  }

  http::Task<void> hold_lease() {
    co_await elector_->hold();
    // Starting afresh is the one sure way to drop all that was decided as the leader.
    request_stop(1);
  }

  http::Task<void> shut_down() {
    const auto deadline = std::chrono::steady_clock::now() + kShutdownGrace;
    for (Controller* controller : environment_.controllers) controller->stop();
    for (Controller* controller : environment_.controllers) co_await controller->stopped(deadline);
    co_await events_.flush(deadline);
    if (elector_) co_await elector_->release();
    tasks_.cancel();
    for (const auto& server : servers_) co_await server->stop();
    if (!co_await tasks_.join_until(std::chrono::steady_clock::now() + kUnwindGrace)) {
      log::warn({.reason = "Stopping"},
                std::format("{} of the background tasks did not end when cancelled", tasks_.size()));
    }
  }

  http::EventLoop& loop_;
  ManagerOptions options_;
  boost::asio::signal_set signals_;
  std::unique_ptr<kube::Client> client_;
  SystemClock clock_;
  Metrics metrics_;
  http::TaskGroup tasks_;
  Caches caches_;
  EventRecorder events_;
  Environment environment_;
  std::optional<LeaderElector> elector_;
  std::vector<std::unique_ptr<HealthServer>> servers_;
  std::vector<std::function<void()>> elected_;
  std::vector<std::function<http::Task<void>()>> start_steps_;
  std::vector<std::function<http::Task<void>()>> stop_steps_;
  std::vector<std::function<std::optional<std::string>()>> ready_checks_;
  http::Signal stop_requested_;
  std::optional<int> exit_code_;
};

}  // namespace

std::expected<std::unique_ptr<Manager>, std::string> Manager::create(http::EventLoop& loop,
                                                                     kube::Config config,
                                                                     ManagerOptions options) {
  if (options.own_namespace.empty()) options.own_namespace = config.default_namespace;
  if (options.lease.ns.empty()) options.lease.ns = options.own_namespace;
  if (options.leader_elect && options.lease.name.empty()) return std::unexpected("the Lease needs a name");
  if (const auto valid = validate(options.lease); !valid) return std::unexpected(valid.error());

  // The client's hooks and the manager refer to each other, but no hook runs before the loop does.
  const auto self = std::make_shared<RunningManager*>();
  options.client.may_write = [self] { return (*self)->may_write(); };
  options.client.on_request = [self](std::string_view method, int status, http::Duration took) {
    (*self)->note_request(method, status, took);
  };
  auto client = kube::Client::create(loop.executor(), std::move(config), options.client);
  if (!client) return std::unexpected(client.error());
  auto manager = std::make_unique<RunningManager>(loop, std::move(*client), std::move(options));
  *self = manager.get();
  if (const auto listening = manager->listen(); !listening) return std::unexpected(listening.error());
  return manager;
}

}  // namespace lbo::runtime
