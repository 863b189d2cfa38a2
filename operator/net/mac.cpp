#include "operator/net/mac.hpp"

#include <algorithm>
#include <format>

#include <netinet/ether.h>

namespace lbo::net {

Mac Mac::of(Bytes bytes) {
  Mac mac;
  std::ranges::copy(bytes.first(mac.bytes.size()), mac.bytes.begin());
  return mac;
}

std::optional<Mac> Mac::parse(const std::string& text) {
  ether_addr parsed{};
  if (ether_aton_r(text.c_str(), &parsed) == nullptr) return std::nullopt;
  return of(parsed.ether_addr_octet);
}

std::string Mac::to_string() const {
  return std::format("{:02x}:{:02x}:{:02x}:{:02x}:{:02x}:{:02x}", bytes[0], bytes[1], bytes[2], bytes[3],
                     bytes[4], bytes[5]);
}

}  // namespace lbo::net
