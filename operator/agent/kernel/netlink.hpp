#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <boost/compat/function_ref.hpp>

#include "operator/agent/protocol/packet.hpp"

struct nl_addr;
struct nl_msg;
struct nl_sock;
struct nlmsghdr;

namespace lbo::agent {

/// A message to the kernel: a family's header, then attributes.
class Request {
 public:
  Request(int type, int flags, Bytes header);

  Request& put(int type, Bytes value);
  Request& put_text(int type, std::string_view text);
  /// What `fill` puts goes inside the attribute.
  Request& nest(int type, boost::compat::function_ref<void()> fill);

  [[nodiscard]] Bytes bytes() const;

 private:
  std::unique_ptr<nl_msg, void (*)(nl_msg*)> message_;
};

/// A message from the kernel, valid during the call that shows it.
class Response {
 public:
  explicit Response(nlmsghdr* message) : message_(message) {}

  [[nodiscard]] int type() const;
  /// For libnl's parsers.
  [[nodiscard]] nlmsghdr* message() const { return message_; }
  /// Zeroed where the message is too short.
  template <class Header>
  [[nodiscard]] Header header() const {
    return from_bytes<Header>(payload());
  }
  /// Empty if absent.
  template <class Header>
  [[nodiscard]] Bytes attribute(int type) const {
    return find(sizeof(Header), type);
  }

  static std::string text(Bytes bytes);
  /// The attributes inside a nested one.
  static std::size_t count_nested(Bytes bytes);

 private:
  [[nodiscard]] Bytes payload() const;
  [[nodiscard]] Bytes find(int header_size, int type) const;

  nlmsghdr* message_;
};

/// A netlink socket for what libnl has no call for, or would gather whole in memory.
class Netlink {
 public:
  /// Returning false leaves the rest of a dump unread, and the socket of no further use.
  using Visit = boost::compat::function_ref<bool(const Response&)>;

  /// If the socket cannot be made, every call says why.
  explicit Netlink(int protocol);

  /// Sends messages as one, and gives the first error.
  std::error_code send(Bytes messages);
  std::error_code ask(const Request& request, Visit visit);

  /// How many bytes one `send` may have.
  [[nodiscard]] std::size_t largest_batch();

  std::error_code subscribe(int group);
  /// Shows what has arrived. An error means that some of it was lost.
  std::error_code receive(Visit visit);
  [[nodiscard]] int descriptor() const;

 private:
  std::error_code write(Bytes bytes);

  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
  std::error_code broken_;
};

[[nodiscard]] inline std::error_code last_error() {
  return {errno, std::generic_category()};
}

/// Owns one of libnl's objects.
template <class T>
using NlPtr = std::unique_ptr<T, void (*)(T*)>;

[[nodiscard]] NlPtr<nl_addr> to_nl_address(int family, Bytes bytes);
/// Nothing unless it has 4 or 16 bytes.
[[nodiscard]] std::optional<Ip> ip_of(const nl_addr* address);
/// For libnl's own calls, which wait for their acknowledgement. Null if it cannot be made.
[[nodiscard]] NlPtr<nl_sock> connect_libnl(int protocol);

}  // namespace lbo::agent
