#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <system_error>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <netinet/in.h>
#include <sys/socket.h>

#include "informer/http/task.hpp"
#include "operator/agent/protocol/packet.hpp"

/// A socket and a timer whose callbacks never run once they are destroyed.
namespace lbo::agent {

using informer::http::Executor;

struct Endpoint {
  sockaddr_storage storage{};

  /// `interface` matters only for a link-local or multicast IPv6 address.
  static Endpoint of(const Ip& ip, int interface);
  [[nodiscard]] Ip ip() const;
  [[nodiscard]] const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

struct Datagram {
  /// Valid during the callback.
  Bytes bytes;
  Endpoint from;
  /// Known only if the socket's options ask for it.
  int hops = 0;
};

/// Does not block. Setting one up throws `std::system_error`.
class Socket {
 public:
  Socket(const Executor& executor, int family, int type, int protocol);
  /// Watches a copy of someone else's descriptor.
  Socket(const Executor& executor, int descriptor);

  template <class T>
  void set(int level, int option, const T& value) {
    require(setsockopt(descriptor(), level, option, &value, sizeof(value)));
  }
  void bind(const Endpoint& own);
  void connect(const Endpoint& peer);

  /// Calls back once.
  void when_readable(std::function<void()> call);
  /// For every datagram from now on.
  void receive(std::function<void(const Datagram&)> take);
  /// To the connected peer, unless `to` is given.
  std::error_code send(Bytes bytes, const Endpoint* to = nullptr);

  [[nodiscard]] int descriptor() { return stream_->native_handle(); }

 private:
  static int require(int result);
  bool receive_one(const std::function<void(const Datagram&)>& take);

  std::shared_ptr<boost::asio::posix::stream_descriptor> stream_;
};

class Alarm {
 public:
  Alarm(const Executor& executor, std::function<void()> ring);

  /// Replaces any time that was set.
  void set(Instant at);

 private:
  struct State {
    boost::asio::steady_timer timer;
    std::function<void()> ring;
    bool pending = false;
  };
  std::shared_ptr<State> state_;
};

[[nodiscard]] inline Instant clock_now() {
  return std::chrono::steady_clock::now();
}

}  // namespace lbo::agent
