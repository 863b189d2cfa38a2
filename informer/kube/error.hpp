#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

namespace informer::kube {

struct Error {
  enum class Kind {
    Status,     ///< The server said no; see `code`.
    Network,    ///< No reply. A write may have landed all the same.
    Malformed,  ///< A reply that cannot be parsed.
    TooLarge,   ///< A reply past our size limit.
    DryRun,     ///< A write that was logged instead of sent.
    Fenced,     ///< A write that was not sent, because this process may not write now.
  };
  struct Cause {
    std::string reason;
    std::string field;
    std::string message;
  };

  Kind kind = Kind::Network;
  int code = 0;
  /// The Status's reason, such as `Conflict` or `AlreadyExists`.
  std::string reason;
  /// One line for people: what was tried, the server's words, and the remedy where one is known.
  std::string message;
  std::vector<Cause> causes;

  [[nodiscard]] bool not_found() const { return code == 404; }
  [[nodiscard]] bool conflict() const { return code == 409; }
  [[nodiscard]] bool gone() const { return code == 410; }
  /// Whether the same request may well work a moment later.
  [[nodiscard]] bool transient() const { return kind == Kind::Network || code == 429 || code >= 500; }
  [[nodiscard]] bool dry_run() const { return kind == Kind::DryRun; }
};

template <class T>
using Result = std::expected<T, Error>;

/// Reads a Status, or plain text where the body is none. A `code` in the Status wins over `http_status`.
[[nodiscard]] Error error_from_status(int http_status, std::string_view body);

}  // namespace informer::kube
