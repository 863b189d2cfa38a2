#include "informer/http/event_loop.hpp"

#include <exception>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>

namespace informer::http {

struct EventLoop::Context : boost::asio::io_context {
  Context() : io_context(1) {}
  using io_context::shutdown;
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}
EventLoop::~EventLoop() = default;

Executor EventLoop::executor() {
  return context_->get_executor();
}

void EventLoop::run(Task<void> task) {
  std::exception_ptr failure;
  boost::asio::co_spawn(executor(), std::move(task), [&](const std::exception_ptr& thrown) {
    failure = thrown;
    context_->stop();
  });
  context_->restart();
  context_->run();
  if (failure) std::rethrow_exception(failure);
}

void EventLoop::abandon() {
  context_->shutdown();
}

void spawn(const Executor& executor, Task<void> task) {
  boost::asio::co_spawn(executor, std::move(task), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
}

Task<void> sleep_for(Duration duration) {
  boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor, duration);
  co_await timer.async_wait();
}

}  // namespace informer::http
