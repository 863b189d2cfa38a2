#include "informer/http/exchange.hpp"

namespace informer::http {

namespace {

// The API server writes a list item by item, and being woken for each costs more than parsing it.
constexpr std::size_t kBulkBody = std::size_t{64} << 10;
constexpr Duration kBulkPatience = std::chrono::milliseconds(3);

}  // namespace

Task<Result<void>> Exchange::begin(std::string_view request, Deadline deadline) {
  Result<void> progress = co_await connection->write(request, deadline);
  while (progress && !reply.has_header()) progress = co_await read_some(deadline);
  co_return progress;
}

Task<Result<void>> Exchange::read_some(Deadline deadline, Duration patience) {
  const auto bytes = co_await connection->read(deadline, patience);
  if (!bytes) co_return std::unexpected(bytes.error());
  co_return reply.feed(*bytes);
}

Task<Result<void>> Exchange::read_rest(Deadline deadline) {
  Result<void> progress;
  while (progress && !reply.done()) {
    const bool is_bulk = reply.response().body.size() > kBulkBody;
    progress = co_await read_some(deadline, is_bulk ? kBulkPatience : Duration());
  }
  co_return progress;
}

std::unexpected<Failure> failed(const std::string& step, const Failure& cause) {
  return std::unexpected(Failure{cause.kind, step + ": " + cause.message});
}

}  // namespace informer::http
