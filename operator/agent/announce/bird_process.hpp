#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "informer/http/task_group.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::agent {

inline constexpr const char* kBirdEnded = "BIRD has ended, and is started again";

/// `bird` as a child, which dies with the thread that started it. Calls may block that thread.
class BirdProcess {
 public:
  /// `on_output` gets each line of BIRD's log, and an empty one when it ends.
  BirdProcess(const http::Executor& executor, std::function<void(std::string_view line)> on_output);

  [[nodiscard]] bool running() const;
  /// Starts BIRD with this configuration, or has the running one change to it.
  http::Task<std::expected<void, std::string>> configure(std::string config);
  /// A BIRD that does not answer is killed.
  http::Task<std::expected<std::string, std::string>> ask(std::string command);
  /// BIRD tells its neighbors first. Await this before the event loop ends.
  http::Task<void> stop();

 private:
  struct Child;
  http::Task<std::expected<void, std::string>> start();
  http::Task<void> follow_output(std::shared_ptr<Child> child);
  http::Task<std::expected<std::string, std::string>> read_reply();

  http::Executor executor_;
  std::function<void(std::string_view line)> on_output_;
  std::shared_ptr<Child> child_;
  http::TaskGroup tasks_;
};

}  // namespace lbo::agent
