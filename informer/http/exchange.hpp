#pragma once

#include <memory>
#include <string_view>

#include "informer/http/connection.hpp"
#include "informer/http/wire.hpp"

namespace informer::http {

/// One request and its reply, on a connection.
struct Exchange {
  Exchange(std::shared_ptr<Connection> open_connection, ReplyParser::Options options)
      : connection(std::move(open_connection)), reply(options) {}

  std::shared_ptr<Connection> connection;
  ReplyParser reply;

  /// Sends the request and reads until the reply's header is whole.
  Task<Result<void>> begin(std::string_view request, Deadline deadline);
  Task<Result<void>> read_some(Deadline deadline, Duration patience = {});
  Task<Result<void>> read_rest(Deadline deadline);
};

/// `cause`, with the step at which it came put first.
[[nodiscard]] std::unexpected<Failure> failed(const std::string& step, const Failure& cause);

}  // namespace informer::http
