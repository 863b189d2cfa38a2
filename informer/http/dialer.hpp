#pragma once

#include <memory>
#include <optional>
#include <string>

#include "informer/http/connection.hpp"
#include "informer/http/origin.hpp"

namespace informer::http {

/// The way to one server: directly or through a proxy, with or without TLS.
class Dialer {
 public:
  static std::expected<Dialer, std::string> create(const Executor& executor, const Endpoint& endpoint);

  Task<Result<std::shared_ptr<Connection>>> dial(Deadline deadline) const;
  /// The request's bytes, as the far end of a dialled connection expects them.
  [[nodiscard]] Result<std::string> encode(Request& request) const;
  /// The server's `host:port`.
  [[nodiscard]] std::string address() const { return server_.origin.address(); }

 private:
  struct Hop {
    Origin origin;
    std::optional<TlsContext> tls;
  };
  static std::expected<Hop, std::string> make_hop(std::string_view url, const TlsOptions& options);

  Task<Result<std::shared_ptr<Connection>>> connect(const Origin& peer, Deadline deadline) const;
  static Task<Result<void>> secure(Connection& connection, const Hop& hop, Deadline deadline);
  Task<Result<void>> tunnel(std::shared_ptr<Connection> connection, Deadline deadline) const;
  void authorize_for_proxy(Request& request) const;

  Executor executor_;
  Hop server_;
  std::optional<Hop> proxy_;
};

}  // namespace informer::http
