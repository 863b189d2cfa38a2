#include "operator/agent/announce/peer_channels.hpp"

#include <format>

#include <netinet/ip.h>

#include "operator/runtime/log.hpp"

namespace lbo::agent {
namespace {

/// Between routed peers, a packet may cross so many routers (RFC 5082).
constexpr int kMostRouters = 8;

prometheus::Counter& advert_counter(runtime::Metrics& metrics, const std::string& result) {
  return metrics.counter({"lb_operator_agent_adverts_received_total", "VRRP packets from peers, by result."},
                         {{"result", result}});
}

void set_up(Socket& socket, const Channel& channel) {
  if (channel.peer.is_v6()) {
    socket.set(IPPROTO_IPV6, IPV6_CHECKSUM, kVrrpChecksumOffset);
    socket.set(IPPROTO_IPV6, IPV6_UNICAST_HOPS, kOnLinkHops);
    socket.set(IPPROTO_IPV6, IPV6_TCLASS, int{IPTOS_CLASS_CS6});
    socket.set(IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1);
  } else {
    socket.set(IPPROTO_IP, IP_TTL, kOnLinkHops);
    socket.set(IPPROTO_IP, IP_TOS, int{IPTOS_CLASS_CS6});
    socket.set(IPPROTO_IP, IP_RECVTTL, 1);
  }
  socket.bind(Endpoint::of(channel.self, channel.interface));
  socket.connect(Endpoint::of(channel.peer, channel.interface));
}

}  // namespace

PeerChannels::PeerChannels(Executor executor, runtime::Metrics& metrics, Receive receive)
    : executor_(std::move(executor)),
      receive_(std::move(receive)),
      valid_(advert_counter(metrics, "valid")),
      invalid_(advert_counter(metrics, "invalid")) {}

void PeerChannels::set(const std::set<Channel>& channels) {
  std::erase_if(sockets_, [&](const auto& entry) { return !channels.contains(entry.first); });
  for (const Channel& channel : channels) {
    sockets_.try_emplace(channel);
    socket_for(channel);
  }
}

Socket* PeerChannels::socket_for(const Channel& channel) {
  const auto found = sockets_.find(channel);
  if (found == sockets_.end()) return nullptr;
  std::optional<Socket>& socket = found->second;
  if (socket) return &*socket;
  try {
    set_up(socket.emplace(executor_, channel.peer.family(), SOCK_RAW, kVrrpProtocol), channel);
  } catch (const std::system_error& error) {
    socket.reset();
    log::warn({.controller = "agent", .reason = "PeerUnreachable"},
              std::format("cannot speak VRRP with {}: {}", channel.peer.to_string(), error.what()));
    return nullptr;
  }
  socket->receive([this, channel](const Datagram& datagram) { take(channel, datagram); });
  return &*socket;
}

void PeerChannels::send(const PeerPacket& packet) {
  const auto& [channel, message, checksum] = packet;
  if (Socket* const socket = socket_for(channel)) {
    std::ignore = socket->send(encode_peer_message(message, channel.self, channel.peer, checksum));
  }
}

void PeerChannels::take(const Channel& channel, const Datagram& datagram) {
  // Another host's packet may have been queued before the socket was connected.
  if (datagram.from.ip() != channel.peer) return;
  auto message = decode_peer_message(datagram.bytes, channel.peer, channel.self);
  if (datagram.hops < kOnLinkHops - (channel.routed ? kMostRouters : 0)) {
    message = std::unexpected(channel.routed ? "it crossed too many routers"
                                             : "its TTL is not 255, so it crossed a router");
  }
  (message ? valid_ : invalid_).Increment();
  if (message) return receive_(channel, std::move(*message));
  log::warn({.controller = "agent", .reason = "BadAdvert"},
            std::format("ignoring a VRRP packet from {}: {}", channel.peer.to_string(), message.error()));
}

}  // namespace lbo::agent
