#pragma once

#include <chrono>
#include <optional>
#include <type_traits>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/compat/function_ref.hpp>

namespace informer::http {

template <class T>
using Task = boost::asio::awaitable<T>;
using Executor = boost::asio::any_io_executor;
using Duration = std::chrono::steady_clock::duration;

Task<void> sleep_for(Duration duration);
/// Lets all else that is ready run first.
Task<void> yield();
/// Throws if the coroutine was cancelled, as any `co_await` would.
Task<void> throw_if_cancelled();

/// Keeps a long loop from stalling the thread: `if (slice.spent()) co_await slice.yield();`. Whatever the
/// loop iterates over must not be changed by others meanwhile.
class TimeSlice {
 public:
  static constexpr std::chrono::milliseconds kLength{5};
  /// Slices add up, so all are spent once the event loop's turn has lasted this long.
  static constexpr std::chrono::milliseconds kLongestTurn{20};

  [[nodiscard]] bool spent() const;
  /// Yields, and begins the next slice.
  Task<void> yield();

 private:
  friend class EventLoop;
  /// Nothing unless a loop that times its turns is in one.
  static thread_local std::optional<std::chrono::steady_clock::time_point> turn_began_;

  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

/// `run_in_thread` for a job with no result.
Task<void> run_job_in_thread(boost::compat::function_ref<void()> job);

/// Calls `function` on a thread of its own, and returns or throws what it does. The call is always waited
/// for, also after a cancellation, so it may refer to the caller's locals. It must touch nothing that the
/// loop may use meanwhile, which includes the log and every `kube::Symbol`.
template <class Function>
Task<std::invoke_result_t<Function&>> run_in_thread(Function function) {
  std::optional<std::invoke_result_t<Function&>> result;
  auto job = [&] { result.emplace(function()); };
  co_await run_job_in_thread(job);
  co_return std::move(*result);
}

}  // namespace informer::http
