#include "informer/http/task.hpp"

#include <exception>
#include <memory>
#include <thread>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace informer::http {

Task<void> sleep_for(Duration duration) {
  boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor, duration);
  co_await timer.async_wait();
}

Task<void> yield() {
  co_await boost::asio::post(co_await boost::asio::this_coro::executor);
  co_await throw_if_cancelled();
}

// Asio checks for a cancellation before it enters any coroutine.
Task<void> throw_if_cancelled() {
  co_return;
}

thread_local std::optional<std::chrono::steady_clock::time_point> TimeSlice::turn_began_;

bool TimeSlice::spent() const {
  const auto now = std::chrono::steady_clock::now();
  return now - began_ >= kLength || now - turn_began_.value_or(now) >= kLongestTurn;
}

Task<void> TimeSlice::yield() {
  co_await http::yield();
  began_ = std::chrono::steady_clock::now();
}

Task<void> run_job_in_thread(boost::compat::function_ref<void()> job) {
  namespace asio = boost::asio;
  const Executor executor = co_await asio::this_coro::executor;
  const auto finished = std::make_shared<asio::steady_timer>(executor, asio::steady_timer::time_point::max());
  std::exception_ptr thrown;
  {
    const std::jthread thread([&, weak = std::weak_ptr(finished)] {
      try {
        job();
      } catch (...) {
        thrown = std::current_exception();
      }
      asio::post(executor, [weak] {
        if (const auto timer = weak.lock()) timer->cancel();
      });
    });
    // The empty slot keeps a cancellation from ending this wait, after which the join would block the loop.
    co_await finished->async_wait(
        asio::bind_cancellation_slot(asio::cancellation_slot(), asio::as_tuple(asio::use_awaitable)));
  }
  co_await throw_if_cancelled();
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace informer::http
