#include "informer/kube/session.hpp"

#include "informer/kube/exec_plugin.hpp"

namespace informer::kube {

namespace {

using WallClock = std::chrono::system_clock;

constexpr std::chrono::minutes kRereadInterval(1);
// A plugin that fails, or gives what has already expired, is not run again for every request.
constexpr std::chrono::seconds kPluginRest(1);

}  // namespace

Session::Session(const http::Executor& executor, Config config)
    : executor_(executor), config_(std::move(config)), plugin_finished_(executor) {}

std::expected<std::shared_ptr<Session>, std::string> Session::create(const http::Executor& executor,
                                                                     Config config) {
  if (config.exec) {
    if (const auto found = find_plugin(*config.exec); !found) return std::unexpected(found.error());
  }
  const Credentials first{config.token, config.endpoint.tls.client_certificate_pem,
                          config.endpoint.tls.client_key_pem};
  auto session = std::make_shared<Session>(executor, std::move(config));
  return session->adopt(first).transform([&] { return session; });
}

http::Task<http::Result<Access>> Session::access(http::Deadline deadline) {
  if (WallClock::now() >= fresh_until_) {
    if (!config_.exec) {
      read_files();
    } else if (!std::exchange(plugin_running_, true)) {
      http::spawn(executor_, run_plugin(shared_from_this()));
    }
  }
  while (plugin_running_) {
    if (co_await plugin_finished_.wait_until(deadline)) continue;
    co_return std::unexpected(http::Failure{
        http::Failure::Kind::Timeout, "timed out waiting for the exec plugin " + config_.exec->command});
  }
  if (plugin_problem_) co_return std::unexpected(http::Failure{.message = *plugin_problem_});
  co_return access_;
}

bool Session::rejected(const Access& used) {
  if (used != access_) return true;
  if (config_.exec) {
    fresh_until_ = {};
    return true;
  }
  read_files();
  return used != access_;
}

// A new certificate takes new connections, and so a new client.
std::expected<void, std::string> Session::adopt(const Credentials& credentials) {
  const http::TlsOptions& current = config_.endpoint.tls;
  if (!access_.client || credentials.certificate_pem != current.client_certificate_pem ||
      credentials.key_pem != current.client_key_pem) {
    http::Endpoint endpoint = config_.endpoint;
    endpoint.tls.client_certificate_pem = credentials.certificate_pem;
    endpoint.tls.client_key_pem = credentials.key_pem;
    auto client = http::Client::create(executor_, endpoint);
    if (!client) return std::unexpected(client.error());
    access_.client = std::move(*client);
    config_.endpoint = std::move(endpoint);
  }
  access_.token = credentials.token;
  return {};
}

// Files caught in the middle of a rotation leave the last good values in place.
void Session::read_files() {
  fresh_until_ = WallClock::now() + kRereadInterval;
  if (!config_.token_file.empty()) {
    access_.token = read_token_file(config_.token_file).value_or(access_.token);
  }
  const auto reread = [](const std::string& path, const std::string& last) {
    return path.empty() ? last : read_config_file(path).value_or(last);
  };
  const http::TlsOptions& tls = config_.endpoint.tls;
  std::ignore = adopt({access_.token, reread(config_.client_certificate_file, tls.client_certificate_pem),
                       reread(config_.client_key_file, tls.client_key_pem)});
}

http::Task<void> Session::run_plugin(std::shared_ptr<Session> self) {
  const auto issued = co_await run_exec_plugin(self->executor_, *self->config_.exec, self->config_.endpoint);
  const auto adopted = issued.and_then([&](const Credentials& fresh) { return self->adopt(fresh); });
  self->fresh_until_ = WallClock::now() + kPluginRest;
  if (adopted) {
    self->fresh_until_ = std::max(self->fresh_until_, issued->expiry);
    self->plugin_problem_.reset();
  } else {
    self->plugin_problem_ = "the exec plugin " + self->config_.exec->command + ": " + adopted.error();
  }
  self->plugin_running_ = false;
  self->plugin_finished_.notify_all();
}

}  // namespace informer::kube
