#include "informer/http/resolver.hpp"

#include <future>
#include <thread>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_at.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <unistd.h>

namespace informer::http {

namespace {

namespace asio = boost::asio;
using Addresses = std::vector<asio::ip::address>;

Addresses look_up(const std::string& host) {
  asio::io_context own_context;
  Addresses addresses;
  for (const auto& entry :
       asio::ip::tcp::resolver(own_context).resolve(host, "0", asio::ip::tcp::resolver::numeric_service)) {
    addresses.push_back(entry.endpoint().address());
  }
  return addresses;
}

// getaddrinfo cannot be interrupted. Asio runs all look-ups on one thread and joins it at exit, so one slow
// name would hold up every other name and the shutdown. This thread shares nothing with the event loop.
std::future<Addresses> start_look_up(const std::string& host,
                                     asio::local::stream_protocol::socket& finished) {
  asio::local::stream_protocol::socket other_end(finished.get_executor());
  asio::local::connect_pair(finished, other_end);
  std::packaged_task<Addresses()> task([host] { return look_up(host); });
  auto answer = task.get_future();
  std::thread([task = std::move(task), descriptor = other_end.native_handle()]() mutable {
    task();
    ::close(descriptor);
  }).detach();
  other_end.release();
  return answer;
}

}  // namespace

Task<Result<Addresses>> resolve(Executor executor, std::string host, Deadline deadline) {
  boost::system::error_code not_literal;
  if (const auto literal = asio::ip::make_address(host, not_literal); !not_literal) {
    co_return Addresses{literal};
  }

  const std::string step = "cannot resolve " + host + ": ";
  try {
    asio::local::stream_protocol::socket finished(executor);
    auto answer = start_look_up(host, finished);
    const auto [late] = co_await finished.async_wait(
        asio::socket_base::wait_read, asio::cancel_at(deadline, asio::as_tuple(asio::use_awaitable)));
    if (late) co_return std::unexpected(Failure{Failure::Kind::Timeout, step + "timed out"});
    co_return answer.get();
  } catch (const boost::system::system_error& error) {
    co_return std::unexpected(Failure{Failure::Kind::Network, step + error.code().message()});
  } catch (const std::system_error& error) {
    co_return std::unexpected(Failure{Failure::Kind::Network, step + error.code().message()});
  }
}

}  // namespace informer::http
