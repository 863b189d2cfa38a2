#pragma once

#include <cstdint>

#include "operator/agent/kernel/nft_model.hpp"

namespace lbo::agent::nft {

/// The parts of rules that differ between the two IP families, and tests that take several expressions.
class Matches {
 public:
  // Conntrack's states.
  static constexpr std::uint32_t kInvalid = 1;
  static constexpr std::uint32_t kEstablished = 2;
  static constexpr std::uint32_t kRelated = 4;
  static constexpr std::uint32_t kUntracked = 64;

  explicit Matches(bool v6) : v6_(v6) {}

  /// An `NFPROTO_` value.
  [[nodiscard]] std::uint8_t family() const;
  [[nodiscard]] Type address_type() const { return v6_ ? Type::Ipv6 : Type::Ipv4; }

  [[nodiscard]] Expression source(std::uint32_t words = 0) const;
  [[nodiscard]] Expression destination(std::uint32_t words = 0) const;
  [[nodiscard]] Rule from(const Ip& address) const;
  [[nodiscard]] Rule hops_left(Is is, std::uint8_t hops) const;
  /// Leaves the flow's hash, below `modulus`, in the first register.
  [[nodiscard]] Rule flow_hash(std::size_t modulus) const;

  [[nodiscard]] Rule echo_request() const;
  /// The ICMP errors that a connection needs: destination unreachable, or IPv6's packet too big.
  [[nodiscard]] Rule too_big() const;
  /// An ICMP redirect, with the destination that it is about in the first register.
  [[nodiscard]] Rule redirect() const;
  /// IPv6 only.
  [[nodiscard]] Rule neighbor_solicitation() const;
  [[nodiscard]] Expression port_unreachable() const;

  static Rule protocol(std::uint8_t number);
  static Rule to_port(std::uint8_t protocol, int port);
  static Rule tcp_without_syn();
  static Rule tcp_without_fin_or_reset();
  /// Any of the states.
  static Rule state(std::uint32_t states);
  /// 0 for a packet that this node sends.
  static Rule arrives_on(int interface);
  static Rule from_mac(Is is, const Mac& mac);

 private:
  [[nodiscard]] Rule icmp(std::uint8_t type4, std::uint8_t type6) const;
  [[nodiscard]] std::size_t width() const { return v6_ ? 16 : 4; }

  bool v6_;
};

}  // namespace lbo::agent::nft
