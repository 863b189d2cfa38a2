#pragma once

#include <ostream>

#include "operator/net/ip.hpp"
#include "operator/net/mac.hpp"

namespace lbo::net {

inline std::ostream& operator<<(std::ostream& out, const Ip& address) {
  return out << address.to_string();
}

}  // namespace lbo::net

namespace lbo::agent {

inline net::Ip ip(std::string_view text) {
  return net::Ip::parse(text).value();
}

inline net::Cidr cidr(const std::string& text) {
  return net::Cidr::parse(text).value();
}

inline net::Mac mac(std::size_t number) {
  return {{2, 0, 0, 0, 1, static_cast<std::uint8_t>(number)}};
}

}  // namespace lbo::agent
