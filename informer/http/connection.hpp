#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <openssl/bio.h>

#include "informer/http/client.hpp"
#include "informer/http/tls.hpp"

namespace informer::http {

/// A TCP connection under any number of TLS layers, with a deadline on every wait. Failures give the cause
/// only; the caller adds the step and the peer.
///
/// OpenSSL works on the socket directly: unlike Asio's TLS stream, that keeps no buffer while the
/// connection is idle, and saves two copies of each byte.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(const Executor& executor);

  Task<Result<void>> connect(boost::asio::ip::tcp::endpoint peer, Deadline deadline);
  Task<Result<void>> start_tls(TlsContext context, Deadline deadline);
  Task<Result<void>> write(std::string_view bytes, Deadline deadline);
  /// Empty at the end. All connections share the buffer: use the bytes before the next `co_await`.
  /// If none have come, it lets them gather for `patience` before it asks to be woken by the first.
  Task<Result<std::string_view>> read(Deadline deadline, Duration patience = {});

  /// Whether the peer has neither closed the connection nor sent anything.
  [[nodiscard]] bool quiet();
  /// Makes the pending operation and all later ones fail.
  void cancel();

 private:
  struct FreeLayers {
    void operator()(BIO* top) const;
  };
  static const BIO_METHOD* socket_layer();
  int transferred(BIO* layer, std::size_t size, int retry_flag);

  /// After a call to OpenSSL that made no progress: waits until it is worth repeating, or says why it is not.
  Task<Result<void>> recover(Deadline deadline);
  [[nodiscard]] Result<void> may_go_on(Deadline deadline) const;
  [[nodiscard]] bool cut_under_tls() const;
  void wake_by(Deadline deadline);
  void interrupt();

  boost::asio::ip::tcp::socket socket_;
  boost::asio::steady_timer alarm_;
  boost::system::error_code socket_error_;
  std::unique_ptr<BIO, FreeLayers> layers_;
  int reads_without_pause_ = 0;
  bool cancelled_ = false;
};

}  // namespace informer::http
