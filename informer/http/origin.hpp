#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

namespace informer::http {

/// The parts of an http or https URL that say where to connect.
struct Origin {
  bool tls = false;
  /// In lower case, and without brackets.
  std::string host;
  std::uint16_t port = 0;
  /// `user:password`, decoded; empty if the URL has none.
  std::string credentials;
  /// Still escaped, and without a slash at its end.
  std::string path;

  /// `host:port`.
  [[nodiscard]] std::string address() const;
  /// For the `Host` header: the address, without the scheme's default port.
  [[nodiscard]] std::string authority() const;
};

/// The error never repeats the URL, which may hold a password.
[[nodiscard]] std::expected<Origin, std::string> parse_origin(std::string_view url);

}  // namespace informer::http
