#include "operator/agent/announce/socket.hpp"

#include <array>
#include <cstring>

#include <fcntl.h>

namespace lbo::agent {
namespace {

/// So that a flood leaves the timers their turn.
constexpr int kDatagramsAtOnce = 64;

}  // namespace

Endpoint Endpoint::of(const Ip& ip, int interface) {
  Endpoint endpoint;
  if (ip.is_v6()) {
    const sockaddr_in6 address{.sin6_family = AF_INET6,

                               .sin6_addr = from_bytes<in6_addr>(ip.bytes()),
                               .sin6_scope_id = static_cast<std::uint32_t>(interface)};
    std::memcpy(&endpoint.storage, &address, sizeof(address));
  } else {
    const sockaddr_in address{.sin_family = AF_INET, .sin_addr = from_bytes<in_addr>(ip.bytes())};
    std::memcpy(&endpoint.storage, &address, sizeof(address));
  }
  return endpoint;
}

Ip Endpoint::ip() const {
  if (storage.ss_family == AF_INET6)
    return Ip(bytes_of(from_bytes<sockaddr_in6>(bytes_of(storage)).sin6_addr));
  return Ip(bytes_of(from_bytes<sockaddr_in>(bytes_of(storage)).sin_addr));
}

Socket::Socket(const Executor& executor, int family, int type, int protocol)
    : stream_(std::make_shared<boost::asio::posix::stream_descriptor>(
          executor, require(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol)))) {}

Socket::Socket(const Executor& executor, int descriptor)
    : stream_(std::make_shared<boost::asio::posix::stream_descriptor>(
          executor, require(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)))) {}

int Socket::require(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void Socket::bind(const Endpoint& own) {
  require(::bind(descriptor(), own.address(), sizeof(own.storage)));
}

void Socket::connect(const Endpoint& peer) {
  require(::connect(descriptor(), peer.address(), sizeof(peer.storage)));
}

void Socket::when_readable(std::function<void()> call) {
  stream_->async_wait(
      boost::asio::posix::descriptor_base::wait_read,
      [alive = std::weak_ptr(stream_), call = std::move(call)](const boost::system::error_code&) {
        if (!alive.expired()) call();
      });
}

void Socket::receive(std::function<void(const Datagram&)> take) {
  when_readable([this, take = std::move(take)] {
    const std::weak_ptr alive = stream_;
    for (int count = 0; count < kDatagramsAtOnce && receive_one(take); ++count) {
      if (alive.expired()) return;
    }
    receive(take);
  });
}

bool Socket::receive_one(const std::function<void(const Datagram&)>& take) {
  // A hello may name many groups.
  std::array<std::uint8_t, 16384> data;
  alignas(cmsghdr) std::array<char, 128> control;
  Datagram datagram;
  iovec part{data.data(), data.size()};
  msghdr message{.msg_name = &datagram.from.storage,
                 .msg_namelen = sizeof(datagram.from.storage),
                 .msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(descriptor(), &message, 0);
  // Any other error is an ICMP message about something that was sent, and is reported once.
  if (size < 0) return errno != EAGAIN;
  datagram.bytes = Bytes(data).first(static_cast<std::size_t>(size));
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr; item = CMSG_NXTHDR(&message, item)) {
    const Bytes value(CMSG_DATA(item), item->cmsg_len - CMSG_LEN(0));
    const auto is = [&](int level, int type) { return item->cmsg_level == level && item->cmsg_type == type; };
    if (is(IPPROTO_IP, IP_TTL) || is(IPPROTO_IPV6, IPV6_HOPLIMIT)) datagram.hops = from_bytes<int>(value);
  }
  take(datagram);
  return true;
}

std::error_code Socket::send(Bytes bytes, const Endpoint* to) {
  const ssize_t sent =
      sendto(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL, to != nullptr ? to->address() : nullptr,
             to != nullptr ? sizeof(to->storage) : 0);
  return {sent < 0 ? errno : 0, std::generic_category()};
}

Alarm::Alarm(const Executor& executor, std::function<void()> ring)
    : state_(std::make_shared<State>(boost::asio::steady_timer(executor), std::move(ring))) {}

void Alarm::set(Instant at) {
  if (state_->pending && state_->timer.expiry() == at) return;
  state_->pending = true;
  state_->timer.expires_at(at);
  state_->timer.async_wait([alive = std::weak_ptr(state_), at](const boost::system::error_code& cancelled) {
    const auto state = alive.lock();
    if (cancelled || !state || state->timer.expiry() != at) return;
    state->pending = false;
    state->ring();
  });
}

}  // namespace lbo::agent
