#pragma once

#include <chrono>
#include <utility>

#include <boost/asio/awaitable.hpp>

namespace informer::http {

template <class T>
using Task = boost::asio::awaitable<T>;
using Executor = boost::asio::any_io_executor;
using Duration = std::chrono::steady_clock::duration;

/// Starts a coroutine that nobody awaits. An exception that escapes it leaves the event loop's `run`.
void spawn(const Executor& executor, Task<void> task);

Task<void> sleep_for(Duration duration);

}  // namespace informer::http
