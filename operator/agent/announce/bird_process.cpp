#include "operator/agent/announce/bird_process.hpp"

#include <array>
#include <csignal>
#include <filesystem>
#include <format>
#include <fstream>
#include <optional>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <sys/prctl.h>

#include "operator/agent/announce/bird_status.hpp"

namespace lbo::agent {
namespace {

/// The chart mounts a volume in memory here, since the configuration holds passwords.
constexpr const char* kBirdConfigPath = "/run/lb-operator/bird.conf";
constexpr const char* kBirdSocketPath = "/run/lb-operator/bird.ctl";
constexpr std::chrono::seconds kBirdPatience{10};
constexpr std::chrono::seconds kBirdStopPatience{2};
constexpr std::chrono::milliseconds kBirdStartPoll{10};
constexpr auto kWithError = boost::asio::as_tuple(boost::asio::use_awaitable);

struct DieWithParent {
  static boost::system::error_code on_exec_setup(auto&... /*launch*/) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    return {};
  }
};

bool write_bird_config(const std::string& config) {
  std::ofstream file(kBirdConfigPath);
  std::error_code error;
  std::filesystem::permissions(
      kBirdConfigPath, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, error);
  return !error && file << config << std::flush;
}

}  // namespace

struct BirdProcess::Child {
  explicit Child(const http::Executor& executor) : output(executor), control(executor) {}

  /// Also reaps it.
  void kill() { process.reset(); }

  std::optional<boost::process::v2::process> process;
  boost::asio::readable_pipe output;
  boost::asio::local::stream_protocol::socket control;
  std::string last_line;
};

BirdProcess::BirdProcess(const http::Executor& executor, std::function<void(std::string_view)> on_output)
    : executor_(executor), on_output_(std::move(on_output)), tasks_(executor) {}

bool BirdProcess::running() const {
  return child_ && child_->process;
}

http::Task<std::expected<void, std::string>> BirdProcess::configure(std::string config) {
  if (!write_bird_config(config)) {
    co_return std::unexpected(std::format("cannot write {}; mount a volume at its folder", kBirdConfigPath));
  }
  if (!running()) co_return co_await start();
  const auto reply = co_await ask("configure");
  if (!reply) co_return std::unexpected(reply.error());
  if (const auto error = error_in_reply(*reply)) {
    co_return std::unexpected("BIRD refuses its configuration: " + *error);
  }
  co_return std::expected<void, std::string>();
}

http::Task<std::expected<std::string, std::string>> BirdProcess::ask(std::string command) {
  if (!running()) co_return std::unexpected(kBirdEnded);
  command += '\n';
  co_await boost::asio::async_write(child_->control, boost::asio::buffer(command), kWithError);
  co_return co_await read_reply();
}

http::Task<void> BirdProcess::stop() {
  if (!child_) co_return;
  if (child_->process) {
    ::kill(child_->process->id(), SIGTERM);
    co_await tasks_.join_until(std::chrono::steady_clock::now() + kBirdStopPatience);
  }
  child_->kill();
  child_.reset();
  co_await tasks_.join();
}

http::Task<std::expected<void, std::string>> BirdProcess::start() {
  namespace process = boost::process::v2;
  const auto program = process::environment::find_executable("bird");
  if (program.empty())
    co_return std::unexpected("`bird` is not on the agent's PATH; use this release's image");
  const auto child = std::make_shared<Child>(executor_);
  try {
    const std::vector<std::string> arguments{"-f", "-c", kBirdConfigPath, "-s", kBirdSocketPath};
    child->process.emplace(executor_, program, arguments,
                           process::process_stdio{.in = nullptr, .out = nullptr, .err = child->output},
                           DieWithParent());
  } catch (const boost::system::system_error& error) {
    co_return std::unexpected("cannot start BIRD: " + error.code().message());
  }
  child_ = child;
  tasks_.spawn(follow_output(child));

  const auto deadline = std::chrono::steady_clock::now() + kBirdPatience;
  boost::system::error_code error;
  while (child->control.connect(kBirdSocketPath, error)) {
    child->control.close();
    if (std::chrono::steady_clock::now() > deadline) child->kill();
    if (!child->process) co_return std::unexpected("BIRD did not start: " + child->last_line);
    co_await http::sleep_for(kBirdStartPoll);
  }
  const auto greeting = co_await read_reply();
  co_return greeting.transform([](const std::string&) {});
}

http::Task<void> BirdProcess::follow_output(std::shared_ptr<Child> child) {
  std::string pending;
  while (true) {
    const auto [closed, size] = co_await boost::asio::async_read_until(
        child->output, boost::asio::dynamic_buffer(pending), '\n', kWithError);
    if (closed) break;
    child->last_line = pending.substr(0, size - 1);
    pending.erase(0, size);
    on_output_(child->last_line);
  }
  child->kill();
  on_output_("");
}

http::Task<std::expected<std::string, std::string>> BirdProcess::read_reply() {
  std::string reply;
  std::array<char, 1024> block{};
  while (!is_whole_reply(reply)) {
    const auto [error, size] = co_await child_->control.async_read_some(
        boost::asio::buffer(block), boost::asio::cancel_after(kBirdPatience, kWithError));
    if (error) {
      child_->kill();
      co_return std::unexpected(kBirdEnded);
    }
    reply.append(block.data(), size);
  }
  co_return reply;
}

}  // namespace lbo::agent
