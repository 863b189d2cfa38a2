#include "operator/net/ip.hpp"

#include <algorithm>
#include <charconv>
#include <format>

#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/ip/address.hpp>

namespace lbo::net {
namespace {

namespace ip = boost::asio::ip;

ip::address to_asio(const Ip& address) {
  const auto copied = [&]<class Array>(Array array) {
    std::ranges::copy(address.bytes(), array.begin());
    return array;
  };
  if (address.is_v6()) return ip::address_v6(copied(ip::address_v6::bytes_type()));
  return ip::address_v4(copied(ip::address_v4::bytes_type()));
}

/// The address with each bit after the prefix set or cleared.
Ip with_host_bits(const Cidr& subnet, bool set) {
  std::array<std::uint8_t, 16> bytes{};
  const Bytes given = subnet.address.bytes();
  for (std::size_t index = 0; index < given.size(); ++index) {
    const int host_bits = 0xff >> std::clamp(static_cast<int>(subnet.prefix - 8 * index), 0, 8);
    bytes[index] = static_cast<std::uint8_t>(set ? given[index] | host_bits : given[index] & ~host_bits);
  }
  return Ip(Bytes(bytes).first(given.size()));
}

std::string trimmed(std::string_view text) {
  return boost::algorithm::trim_copy(std::string(text));
}

}  // namespace

Ip::Ip(Bytes bytes) : size_(static_cast<std::uint8_t>(bytes.size())) {
  std::ranges::copy(bytes, bytes_.begin());
}

std::optional<Ip> Ip::parse(std::string_view text) {
  if (text.contains('\0') || text.contains('%')) return std::nullopt;
  boost::system::error_code error;
  const ip::address parsed = ip::make_address(std::string(text), error);
  if (error) return std::nullopt;
  return parsed.is_v6() ? Ip(parsed.to_v6().to_bytes()) : Ip(parsed.to_v4().to_bytes());
}

Ip Ip::unspecified(bool v6) {
  Ip address;
  address.size_ = v6 ? 16 : 4;
  return address;
}

std::uint8_t Ip::family() const {
  return is_v6() ? AF_INET6 : AF_INET;
}

std::string Ip::to_string() const {
  return to_asio(*this).to_string();
}

std::string Ip::to_host() const {
  return is_v6() ? "[" + to_string() + "]" : to_string();
}

Ip Ip::next() const {
  Ip following = *this;
  for (std::size_t index = size_; index > 0; --index) {
    if (++following.bytes_[index - 1] != 0) break;
  }
  return following;
}

bool Ip::is_link_local() const {
  return is_v6() ? bytes_[0] == 0xfe && (bytes_[1] & 0xc0) == 0x80 : bytes_[0] == 169 && bytes_[1] == 254;
}

bool Ip::is_global_unicast() const {
  if (bytes_[0] == 0 || is_link_local()) return false;
  return is_v6() ? bytes_[0] != 0xff : bytes_[0] != 127 && bytes_[0] < 224;
}

std::expected<Cidr, std::string> Cidr::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const auto address = Ip::parse(text.substr(0, slash));
  if (address && slash != std::string::npos) {
    Cidr range{*address};
    const char* const end = text.data() + text.size();
    const auto read = std::from_chars(text.data() + slash + 1, end, range.prefix);
    if (read.ec == std::errc() && read.ptr == end && range.prefix <= address->bytes().size() * 8)
      return range;
  }
  return std::unexpected(std::format("\"{}\": must be a range such as 192.0.2.0/28 or 2001:db8::/120", text));
}

Ip Cidr::first() const {
  return with_host_bits(*this, false);
}

Ip Cidr::last() const {
  return with_host_bits(*this, true);
}

bool Cidr::reserves(const Ip& ip) const {
  // A point-to-point subnet has neither.
  if (prefix + 1 >= address.bytes().size() * 8) return false;
  return ip == first() || (!ip.is_v6() && ip == last());
}

std::string Cidr::to_string() const {
  return std::format("{}/{}", address.to_string(), prefix);
}

bool any_contains(const std::vector<Cidr>& ranges, const Ip& ip) {
  return std::ranges::any_of(ranges, [&](const Cidr& range) { return range.contains(ip); });
}

std::expected<Range, std::string> Range::parse(std::string_view text) {
  if (const auto subnet = Cidr::parse(trimmed(text))) return Range{subnet->first(), subnet->last()};
  const std::size_t dash = text.find('-');
  const auto first = Ip::parse(trimmed(text.substr(0, dash)));
  const auto last = dash == std::string_view::npos ? first : Ip::parse(trimmed(text.substr(dash + 1)));
  if (first && last && first->is_v6() == last->is_v6() && *first <= *last) return Range{*first, *last};
  return std::unexpected(
      "must be a range such as 192.0.2.32/27 or 192.0.2.100-192.0.2.120, with the lower address first");
}

std::vector<Cidr> Range::as_cidrs() const {
  std::vector<Cidr> cidrs;
  while (cidrs.empty() || cidrs.back().last() < last) {
    Cidr widest{cidrs.empty() ? first : cidrs.back().last().next(), 0};
    while (widest.first() != widest.address || widest.last() > last) ++widest.prefix;
    cidrs.push_back(widest);
  }
  return cidrs;
}

std::string Range::to_string() const {
  return first == last ? first.to_string() : first.to_string() + "-" + last.to_string();
}

}  // namespace lbo::net
