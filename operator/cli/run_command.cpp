#include <format>

#include <boost/asio/signal_set.hpp>

#include "operator/cli/commands.hpp"
#include "operator/cli/connect.hpp"
#include "operator/cli/embedded.hpp"
#include "operator/cli/manager.hpp"
#include "operator/cli/output.hpp"
#include "operator/runtime/health_server.hpp"
#include "operator/runtime/process_metrics.hpp"

namespace lbo::cli {
namespace {

using Servers = std::vector<std::unique_ptr<runtime::HealthServer>>;

void count_request(runtime::Metrics& metrics, const std::string& host, std::string_view method, int status,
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
      .Observe(runtime::to_seconds(took));
}

std::expected<Servers, std::string> serve(const http::Executor& executor, const Options& options,
                                          runtime::Metrics& metrics, const Manager& manager) {
  struct Port {
    std::string_view flag;
    runtime::Routes routes;
  };
  // The two flags may name one address.
  std::map<std::string, Port> ports;
  const auto route = [&](std::string_view flag, const std::string& address, const std::string& path,
                         auto reply) {
    if (address != "0") ports.try_emplace(address, flag).first->second.routes[path] = reply;
  };
  route("--metrics-bind-address", options.metrics_address, "/metrics", [&metrics] {
    return runtime::Reply{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                          .body = metrics.scrape()};
  });
  route("--health-probe-bind-address", options.probe_address, "/healthz",
        [] { return runtime::Reply{.body = "ok\n"}; });
  route("--health-probe-bind-address", options.probe_address, "/readyz", [&manager] {
    const auto problem = manager.why_not_ready();
    return runtime::Reply{.status = problem ? 503 : 200, .body = problem.value_or("ok") + "\n"};
  });

  Servers servers;
  for (auto& [address, port] : ports) {
    const std::string paths = port.routes.begin()->first;
    auto server = runtime::HealthServer::listen(executor, address, std::move(port.routes));
    if (!server) return std::unexpected(std::format("{}: {}", port.flag, server.error()));
    log::debug({.reason = "Listening"}, std::format("serving {} on {}", paths, (*server)->address()));
    servers.push_back(std::move(*server));
  }
  return servers;
}

}  // namespace

int run_operator(http::EventLoop& loop, kube::Config config, const Options& options) {
  boost::asio::signal_set signals(loop.executor(), SIGTERM, SIGINT);
  runtime::Metrics metrics;
  runtime::export_process_metrics(metrics);
  metrics
      .gauge({"lb_operator_build_info", "Always 1; the label holds the version."},
             {{"version", std::string(kVersion)}})
      .Set(1);

  // The client's hooks and the manager refer to each other, but no hook runs before the loop does.
  std::string host;
  const Manager* fence = nullptr;
  const auto client = connect(
      loop.executor(), std::move(config), options,
      {.may_write = [&] { return fence->may_write(); },
       .on_request = [&](std::string_view method, int status,
                         http::Duration took) { count_request(metrics, host, method, status, took); }});
  if (!client) return fail(client.error());
  host = (*client)->host();
  Manager manager(loop.executor(), **client, metrics, options);
  fence = &manager;

  const auto servers = serve(loop.executor(), options, metrics, manager);
  if (!servers) {
    loop.abandon();
    return fail(servers.error());
  }
  signals.async_wait([&](const boost::system::error_code&, int) {
    log::info({.reason = "Stopping"}, "stopping");
    manager.request_stop(0);
  });
  log::info({.reason = "Starting"},
            std::format("lb-operator {} starting: API server {}, namespace {}{}", kVersion, host,
                        options.own_namespace, options.dry_run ? ", dry run" : ""));
  return loop.finish(manager.run());
}

}  // namespace lbo::cli
