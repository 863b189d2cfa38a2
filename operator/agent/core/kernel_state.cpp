#include "operator/agent/core/kernel_state.hpp"

#include <algorithm>
#include <array>

#include <boost/endian/conversion.hpp>
#include <boost/hash2/fnv1a.hpp>

namespace lbo::agent {

Ip tunnel_address() {
  return Ip(std::array<std::uint8_t, 4>{169, 254, 112, 112});
}

Mac tunnel_mac(const Ip& node_address) {
  Mac mac{{0x02, 0x70}};
  const Bytes bytes = node_address.bytes();
  boost::endian::store_big_u32(
      &mac.bytes[2], node_address.is_v6() ? stable_hash(bytes) : boost::endian::load_big_u32(bytes.data()));
  return mac;
}

Ip tunnel_hop(const Ip& node_address, bool v6) {
  const Mac mac = tunnel_mac(node_address);
  if (v6) return link_local_of(mac);
  std::array<std::uint8_t, 4> bytes{};
  std::ranges::copy(Bytes(mac.bytes).last(bytes.size()), bytes.begin());
  bytes.front() = static_cast<std::uint8_t>(0xf0U | (bytes.front() & 0x07U));
  return Ip(bytes);
}

std::uint32_t stable_hash(Bytes bytes) {
  boost::hash2::fnv1a_32 hash;
  hash.update(bytes.data(), bytes.size());
  return hash.result();
}

std::uint32_t stable_hash(std::string_view text) {
  return stable_hash(Bytes(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

const GroupRules* KernelState::find(std::uint32_t key) const {
  const auto found = std::ranges::find(groups, key, &GroupRules::key);
  return found == groups.end() ? nullptr : &*found;
}

}  // namespace lbo::agent
