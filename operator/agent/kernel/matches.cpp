#include "operator/agent/kernel/matches.hpp"

#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
// After glibc's headers, so that the kernel's leave out what both define.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

namespace lbo::agent::nft {
namespace {

constexpr std::uint32_t kTcpFlagsOffset = 13;
/// The same in both families: after ICMP's header and 16 bytes of the quoted packet, or of the better hop.
constexpr std::uint32_t kRedirectedOffset = 24;

Rule tcp_without(std::uint8_t flags) {
  return Matches::protocol(IPPROTO_TCP) + Rule{load(Header::Transport, kTcpFlagsOffset, 1),
                                               mask(bytes_of(flags)),
                                               compare(Is::Equal, bytes_of(std::uint8_t{0}))};
}

}  // namespace

std::uint8_t Matches::family() const {
  return v6_ ? NFPROTO_IPV6 : NFPROTO_IPV4;
}

Expression Matches::source(std::uint32_t words) const {
  return load(Header::Network, v6_ ? 8 : 12, width(), words);
}

Expression Matches::destination(std::uint32_t words) const {
  return load(Header::Network, v6_ ? 24 : 16, width(), words);
}

Rule Matches::from(const Ip& address) const {
  return {source(), compare(Is::Equal, address.bytes())};
}

Rule Matches::hops_left(Is is, std::uint8_t hops) const {
  return {load(Header::Network, v6_ ? 7 : 8, 1), compare(is, bytes_of(hops))};
}

Rule Matches::flow_hash(std::size_t modulus) const {
  const auto words = static_cast<std::uint32_t>(width() / 4);
  return {source(), destination(words), load(Header::Transport, 0, 2, 2 * words),
          load(Header::Transport, 2, 2, 2 * words + 1), hash(2 * width() + 8, modulus)};
}

Rule Matches::icmp(std::uint8_t type4, std::uint8_t type6) const {
  return protocol(v6_ ? std::uint8_t{IPPROTO_ICMPV6} : std::uint8_t{IPPROTO_ICMP}) +
         Rule{load(Header::Transport, 0, 1), compare(Is::Equal, bytes_of(v6_ ? type6 : type4))};
}

Rule Matches::echo_request() const {
  return icmp(ICMP_ECHO, ICMP6_ECHO_REQUEST);
}

Rule Matches::too_big() const {
  return icmp(ICMP_DEST_UNREACH, ICMP6_PACKET_TOO_BIG);
}

Rule Matches::redirect() const {
  return icmp(ICMP_REDIRECT, ND_REDIRECT) + Rule{load(Header::Transport, kRedirectedOffset, width())};
}

Rule Matches::neighbor_solicitation() const {
  return icmp(0, ND_NEIGHBOR_SOLICIT);
}

Expression Matches::port_unreachable() const {
  return reject_with_icmp(v6_ ? ICMP6_DST_UNREACH_NOPORT : ICMP_PORT_UNREACH);
}

Rule Matches::protocol(std::uint8_t number) {
  return {load_meta(NFT_META_L4PROTO), compare(Is::Equal, bytes_of(number))};
}

Rule Matches::to_port(std::uint8_t number, int port) {
  return protocol(number) + Rule{load(Header::Transport, 2, 2),
                                 compare(Is::Equal, bytes_of(htons(static_cast<std::uint16_t>(port))))};
}

Rule Matches::tcp_without_syn() {
  return tcp_without(TH_SYN);
}

Rule Matches::tcp_without_fin_or_reset() {
  return tcp_without(TH_FIN | TH_RST);
}

Rule Matches::state(std::uint32_t states) {
  return {load_connection_state(), mask(bytes_of(states)), compare(Is::Unequal, bytes_of(std::uint32_t{0}))};
}

Rule Matches::arrives_on(int interface) {
  return {load_meta(NFT_META_IIF), compare(Is::Equal, bytes_of(interface))};
}

Rule Matches::from_mac(Is is, const Mac& mac) {
  return {load(Header::Link, sizeof(Mac), sizeof(Mac)), compare(is, mac.bytes)};
}

}  // namespace lbo::agent::nft
