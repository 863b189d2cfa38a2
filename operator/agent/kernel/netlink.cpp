#include "operator/agent/kernel/netlink.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

namespace lbo::agent {
namespace {

constexpr std::size_t kLargestRequest = 8192;
constexpr int kLargestBatch = 4 << 20;

void must_fit(bool fitted) {
  if (!fitted) throw std::length_error("a netlink request is too large");
}

}  // namespace

Request::Request(int type, int flags, Bytes header)
    : message_(nlmsg_alloc_size(kLargestRequest), nlmsg_free) {
  if (!message_) throw std::bad_alloc();
  nlmsghdr* const start =
      nlmsg_put(message_.get(), 0, 0, type, static_cast<int>(header.size()), NLM_F_REQUEST | flags);
  must_fit(start != nullptr);
  std::ranges::copy(header, static_cast<std::uint8_t*>(nlmsg_data(start)));
}

Request& Request::put(int type, Bytes value) {
  must_fit(nla_put(message_.get(), type, static_cast<int>(value.size()), value.data()) == 0);
  return *this;
}

Request& Request::put_text(int type, std::string_view text) {
  must_fit(nla_put_string(message_.get(), type, std::string(text).c_str()) == 0);
  return *this;
}

Request& Request::nest(int type, boost::compat::function_ref<void()> fill) {
  nlattr* const start = nla_nest_start(message_.get(), type | NLA_F_NESTED);
  must_fit(start != nullptr);
  fill();
  must_fit(nla_nest_end(message_.get(), start) == 0);
  return *this;
}

Bytes Request::bytes() const {
  const nlmsghdr* const start = nlmsg_hdr(message_.get());
  return {reinterpret_cast<const std::uint8_t*>(start), start->nlmsg_len};
}

int Response::type() const {
  return message_->nlmsg_type;
}

std::string Response::text(Bytes bytes) {
  return {bytes.begin(), std::ranges::find(bytes, 0)};
}

std::size_t Response::count_nested(Bytes bytes) {
  std::size_t count = 0;
  auto left = static_cast<int>(bytes.size());
  for (const auto* item = reinterpret_cast<const nlattr*>(bytes.data()); nla_ok(item, left) != 0;
       item = nla_next(item, &left)) {
    ++count;
  }
  return count;
}

Bytes Response::payload() const {
  return {static_cast<const std::uint8_t*>(nlmsg_data(message_)),
          static_cast<std::size_t>(nlmsg_datalen(message_))};
}

Bytes Response::find(int header_size, int type) const {
  const nlattr* const found = nlmsg_find_attr(message_, header_size, type);
  if (found == nullptr) return {};
  return {static_cast<const std::uint8_t*>(nla_data(found)), static_cast<std::size_t>(nla_len(found))};
}

Netlink::Netlink(int protocol) : socket_(nl_socket_alloc(), nl_socket_free) {
  if (!socket_) throw std::bad_alloc();
  if (nl_connect(socket_.get(), protocol) < 0 || nl_socket_set_nonblocking(socket_.get()) < 0) {
    broken_ = std::make_error_code(std::errc::protocol_not_supported);
  }
}

std::error_code Netlink::send(Bytes messages) {
  if (const auto error = write(messages)) return error;
  return receive([](const Response&) { return true; });
}

std::error_code Netlink::ask(const Request& request, Visit visit) {
  if (const auto error = write(request.bytes())) return error;
  return receive(visit);
}

std::size_t Netlink::largest_batch() {
  // Only the machine's own root may exceed net.core.wmem_max.
  int size = kLargestBatch;
  if (setsockopt(descriptor(), SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)) != 0) {
    setsockopt(descriptor(), SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
  }
  socklen_t length = sizeof(size);
  getsockopt(descriptor(), SOL_SOCKET, SO_SNDBUF, &size, &length);
  return static_cast<std::size_t>(size) / 2;
}

std::error_code Netlink::subscribe(int group) {
  if (broken_) return broken_;
  return nl_socket_add_membership(socket_.get(), group) < 0 ? last_error() : std::error_code();
}

std::error_code Netlink::receive(Visit visit) {
  std::error_code first;
  const auto fail = [&](int number) {
    if (!first) first = {number, std::generic_category()};
  };
  while (true) {
    sockaddr_nl sender{};
    unsigned char* data = nullptr;
    int left = nl_recv(socket_.get(), &sender, &data, nullptr);
    const std::unique_ptr<unsigned char, void (*)(void*)> owner(data, std::free);
    if (left < 0 && left != -NLE_AGAIN) fail(ENOBUFS);
    if (left <= 0) return first;
    for (auto* message = reinterpret_cast<nlmsghdr*>(data); nlmsg_ok(message, left) != 0;
         message = nlmsg_next(message, &left)) {
      const Response response(message);
      // The table changed during the dump, which may then lack entries.
      if ((message->nlmsg_flags & NLM_F_DUMP_INTR) != 0) fail(EINTR);
      if (response.type() == NLMSG_ERROR || response.type() == NLMSG_DONE) {
        if (const int error = response.header<int>(); error < 0) fail(-error);
      } else if (!visit(response)) {
        return first;
      }
    }
  }
}

int Netlink::descriptor() const {
  return nl_socket_get_fd(socket_.get());
}

std::error_code Netlink::write(Bytes bytes) {
  if (broken_) return broken_;
  return ::send(descriptor(), bytes.data(), bytes.size(), 0) < 0 ? last_error() : std::error_code();
}

NlPtr<nl_addr> to_nl_address(int family, Bytes bytes) {
  NlPtr<nl_addr> address(nl_addr_build(family, bytes.data(), bytes.size()), nl_addr_put);
  if (!address) throw std::bad_alloc();
  return address;
}

std::optional<Ip> ip_of(const nl_addr* address) {
  const std::size_t size = address == nullptr ? 0 : nl_addr_get_len(address);
  if (size != 4 && size != 16) return std::nullopt;
  return Ip(Bytes(static_cast<const std::uint8_t*>(nl_addr_get_binary_addr(address)), size));
}

NlPtr<nl_sock> connect_libnl(int protocol) {
  NlPtr<nl_sock> socket(nl_socket_alloc(), nl_socket_free);
  if (socket && nl_connect(socket.get(), protocol) < 0) socket.reset();
  return socket;
}

}  // namespace lbo::agent
