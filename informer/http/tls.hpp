#pragma once

#include <expected>
#include <memory>
#include <string>

#include <openssl/types.h>

#include "informer/http/client.hpp"

namespace informer::http {

/// How to speak TLS to one peer.
class TlsContext {
 public:
  static std::expected<TlsContext, std::string> create(const TlsOptions& options, const std::string& host);

  /// A new client session, as a filter that the caller owns; null if memory ran out.
  [[nodiscard]] BIO* new_filter() const;

 private:
  std::shared_ptr<SSL_CTX> context_;
  /// Empty for an IP address, which SNI cannot carry.
  std::string announced_name_;
};

/// Why the filter's handshake failed, with the remedy.
[[nodiscard]] std::string handshake_problem(BIO* filter, std::string cause);

/// Empties OpenSSL's error queue, and returns the first reason in it, if any.
[[nodiscard]] std::string take_tls_error();

}  // namespace informer::http
