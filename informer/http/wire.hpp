#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "informer/http/client.hpp"

namespace informer::http {

inline constexpr std::size_t kMaxHeaderBytes = std::size_t{64} << 10;
/// Spare capacity behind every body, so that simdjson can parse it in place.
inline constexpr std::size_t kBodyPadding = 64;

/// The request as HTTP/1.1. Fails if any part of it could be read as another header or request.
[[nodiscard]] Result<std::string> serialize(const Request& request, std::string_view host);

/// Turns the bytes of one reply into a `Response`. Does no I/O.
class ReplyParser {
 public:
  struct Options {
    /// For what `response().body` holds at one time.
    std::size_t body_limit = 0;
    /// Room to make at once, should the body turn out large without stating its length.
    std::size_t large_body_hint = 0;
    /// The reply to HEAD or CONNECT.
    bool header_only = false;
  };

  explicit ReplyParser(Options options);
  ~ReplyParser();

  /// Empty `bytes` mean that the peer closed the connection.
  [[nodiscard]] Result<void> feed(std::string_view bytes);

  [[nodiscard]] bool started() const;
  [[nodiscard]] bool has_header() const;
  [[nodiscard]] bool done() const;
  /// Whether the connection can carry another request.
  [[nodiscard]] bool reusable() const;
  /// The body grows with each `feed`, and may be emptied between them.
  [[nodiscard]] Response& response() { return response_; }

 private:
  class Message;
  Result<std::size_t> consume(std::string_view bytes);

  Options options_;
  Response response_;
  std::unique_ptr<Message> message_;
  /// The start of a line whose end has not arrived, or what followed the reply.
  std::string unparsed_;
  std::size_t header_bytes_ = 0;
};

}  // namespace informer::http
