#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lbo::net {

using Bytes = std::span<const std::uint8_t>;

/// An IPv4 or IPv6 address, kept as it goes on the wire. Those of one family order as numbers.
class Ip {
 public:
  Ip() = default;
  /// From 4 or 16 bytes.
  explicit Ip(Bytes bytes);
  /// Refuses a zone, as in `fe80::1%eth0`.
  static std::optional<Ip> parse(std::string_view text);
  /// `0.0.0.0` or `::`.
  static Ip unspecified(bool v6);

  [[nodiscard]] bool is_v6() const { return size_ == 16; }
  /// `AF_INET` or `AF_INET6`.
  [[nodiscard]] std::uint8_t family() const;
  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), size_}; }
  [[nodiscard]] std::string to_string() const;
  /// As the host of a URL: an IPv6 address has brackets.
  [[nodiscard]] std::string to_host() const;
  /// The family's last address is followed by its first.
  [[nodiscard]] Ip next() const;

  [[nodiscard]] bool is_unspecified() const { return *this == unspecified(is_v6()); }
  [[nodiscard]] bool is_link_local() const;
  /// False for unspecified, loopback, link-local, multicast, reserved and IPv4-mapped addresses.
  [[nodiscard]] bool is_global_unicast() const;

  friend auto operator<=>(const Ip&, const Ip&) = default;

 private:
  std::uint8_t size_ = 4;
  std::array<std::uint8_t, 16> bytes_{};
};

struct Cidr {
  Ip address;
  unsigned prefix = 0;

  static std::expected<Cidr, std::string> parse(const std::string& text);

  [[nodiscard]] Ip first() const;
  [[nodiscard]] Ip last() const;
  [[nodiscard]] bool contains(const Ip& ip) const { return first() <= ip && ip <= last(); }
  /// Whether `ip` is the network's own address, or IPv4's broadcast address.
  [[nodiscard]] bool reserves(const Ip& ip) const;
  [[nodiscard]] std::string to_string() const;

  friend auto operator<=>(const Cidr&, const Cidr&) = default;
};

[[nodiscard]] bool any_contains(const std::vector<Cidr>& ranges, const Ip& ip);

/// Consecutive addresses of one family, with both ends.
struct Range {
  Ip first;
  Ip last;

  /// Reads `192.0.2.32/27`, `192.0.2.100-192.0.2.120` or one address. Spaces around an address are allowed.
  static std::expected<Range, std::string> parse(std::string_view text);

  [[nodiscard]] bool contains(const Ip& ip) const { return first <= ip && ip <= last; }
  /// The fewest that cover it exactly.
  [[nodiscard]] std::vector<Cidr> as_cidrs() const;
  [[nodiscard]] std::string to_string() const;

  friend auto operator<=>(const Range&, const Range&) = default;
};

}  // namespace lbo::net
