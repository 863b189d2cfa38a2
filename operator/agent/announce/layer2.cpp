#include "operator/agent/announce/layer2.hpp"

#include <algorithm>
#include <cstring>

#include <linux/filter.h>
#include <net/ethernet.h>
#include <netpacket/packet.h>

#include "operator/agent/protocol/neighbor.hpp"

namespace lbo::agent {
namespace {

/// For the announcements of a great many addresses.
constexpr int kSocketBuffer = 1 << 20;

constexpr sock_filter kPass{BPF_RET | BPF_K, 0, 0, 0xffff};
constexpr sock_filter kDiscard{BPF_RET | BPF_K, 0, 0, 0};

sock_filter load_byte(std::uint32_t offset) {
  return {BPF_LD | BPF_B | BPF_ABS, 0, 0, offset};
}

sock_filter skip_unless(std::uint32_t value) {
  return {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, value};
}

/// Passes replies and advertisements, and requests whose address ends as one of the ranges' does.
std::vector<sock_filter> neighbor_filter(bool v6, const std::vector<net::Cidr>& ranges) {
  constexpr std::uint32_t kArpOperation = 7;
  constexpr std::uint32_t kReplyOperation = 2;
  constexpr std::uint32_t kArpTarget = 24;
  constexpr std::uint32_t kNextHeader = 6;
  constexpr std::uint32_t kIcmpType = 40;
  constexpr std::uint32_t kTargetTail = 60;

  std::vector<sock_filter> program{load_byte(kArpOperation), skip_unless(kReplyOperation), kPass};
  if (v6) {
    program = {load_byte(kNextHeader),
               {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, IPPROTO_ICMPV6},
               kDiscard,
               load_byte(kIcmpType),
               skip_unless(kNeighborAdvertisement),
               kPass,
               {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kNeighborSolicitation},
               kDiscard};
  }
  const auto tail = [](const Ip& address) {
    return ntohl(from_bytes<std::uint32_t>(address.bytes().last(4)));
  };
  for (const net::Cidr& range : ranges) {
    if (range.address.is_v6() != v6) continue;
    program.insert(program.end(),
                   {{BPF_LD | BPF_W | BPF_ABS, 0, 0, v6 ? kTargetTail : kArpTarget},
                    {BPF_ALU | BPF_AND | BPF_K, 0, 0, ~(tail(range.first()) ^ tail(range.last()))},
                    skip_unless(tail(range.first())),
                    kPass});
  }
  program.push_back(kDiscard);
  return program;
}

Endpoint link_endpoint(bool v6, int interface, const Mac& mac) {
  sockaddr_ll link{.sll_family = AF_PACKET,
                   .sll_protocol = htons(v6 ? ETHERTYPE_IPV6 : ETHERTYPE_ARP),
                   .sll_ifindex = interface,
                   .sll_halen = sizeof(Mac)};
  std::ranges::copy(mac.bytes, link.sll_addr);
  Endpoint endpoint;
  std::memcpy(&endpoint.storage, &link, sizeof(link));
  return endpoint;
}

}  // namespace

Layer2::Layer2(const Executor& executor, const std::vector<net::Cidr>& allowed_ranges, Receive receive)
    : receive_(std::move(receive)), arp_(executor, AF_PACKET, SOCK_DGRAM, 0) {
  listen(arp_, false, allowed_ranges);
  if (std::ranges::any_of(allowed_ranges, &Ip::is_v6, &net::Cidr::address)) {
    listen(discovery_.emplace(executor, AF_PACKET, SOCK_DGRAM, 0), true, allowed_ranges);
  }
}

void Layer2::listen(Socket& socket, bool v6, const std::vector<net::Cidr>& allowed_ranges) {
  std::vector<sock_filter> program = neighbor_filter(v6, allowed_ranges);
  socket.set(SOL_SOCKET, SO_ATTACH_FILTER,
             sock_fprog{static_cast<std::uint16_t>(program.size()), program.data()});
  for (const int buffer : {SO_RCVBUF, SO_SNDBUF}) socket.set(SOL_SOCKET, buffer, kSocketBuffer);
  socket.bind(link_endpoint(v6, 0, {}));
  socket.receive([this, v6](const Datagram& datagram) {
    const auto link = from_bytes<sockaddr_ll>(bytes_of(datagram.from.storage));
    // A promiscuous interface also shows the frames for others.
    if (link.sll_pkttype == PACKET_OTHERHOST) return;
    const auto message =
        v6 ? decode_ipv6_frame(datagram.bytes, Mac::of(link.sll_addr)) : decode_arp_frame(datagram.bytes);
    if (message) receive_(link.sll_ifindex, *message);
  });
}

void Layer2::send(const Frame& frame) {
  const bool v6 = frame.message.address.is_v6();
  if (v6 && !discovery_) return;
  const EncodedFrame encoded = encode_frame(frame);
  const Endpoint to = link_endpoint(v6, frame.interface, encoded.to);
  for (const Packet& packet : encoded.packets) std::ignore = (v6 ? *discovery_ : arp_).send(packet, &to);
}

}  // namespace lbo::agent
