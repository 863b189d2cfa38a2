#include "informer/http/exchange.hpp"

namespace informer::http {

Task<Result<void>> Exchange::begin(std::string_view request, Deadline deadline) {
  Result<void> progress = co_await connection->write(request, deadline);
  while (progress && !reply.has_header()) progress = co_await read_some(deadline);
  co_return progress;
}

Task<Result<void>> Exchange::read_some(Deadline deadline) {
  const auto bytes = co_await connection->read(deadline);
  if (!bytes) co_return std::unexpected(bytes.error());
  co_return reply.feed(*bytes);
}

Task<Result<void>> Exchange::read_rest(Deadline deadline) {
  Result<void> progress;
  while (progress && !reply.done()) progress = co_await read_some(deadline);
  co_return progress;
}

std::unexpected<Failure> failed(const std::string& step, const Failure& cause) {
  return std::unexpected(Failure{cause.kind, step + ": " + cause.message});
}

}  // namespace informer::http
