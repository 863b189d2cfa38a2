#pragma once

#include <cstdint>
#include <mutex>
#include <system_error>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <sys/eventfd.h>
#include <unistd.h>

#include "informer/http/task.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::agent {

/// Hands the latest value to a coroutine on another thread. The sender needs nothing of the receiver's event
/// loop, which may therefore end first.
template <class T>
class Mailbox {
 public:
  Mailbox() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (event_ < 0) throw std::system_error(errno, std::system_category(), "eventfd");
  }
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() { ::close(event_); }

  void put(T value) {
    const std::scoped_lock lock(mutex_);
    value_ = std::move(value);
    ::eventfd_write(event_, 1);
  }

  /// Calls `receive` with each value that is not overtaken by the next, until it is cancelled.
  template <class Receive>
  http::Task<void> deliver(Receive receive) {
    boost::asio::posix::stream_descriptor event(co_await boost::asio::this_coro::executor, ::dup(event_));
    while (true) {
      std::uint64_t count = 0;
      co_await event.async_read_some(boost::asio::buffer(&count, sizeof count), boost::asio::use_awaitable);
      receive(latest());
    }
  }

 private:
  T latest() {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  int event_;
  std::mutex mutex_;
  T value_;
};

}  // namespace lbo::agent
