#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <vector>

#include "operator/net/ip.hpp"
#include "operator/net/mac.hpp"

namespace lbo::agent {

using net::Bytes;
using net::Ip;
using net::Mac;

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

using Packet = std::vector<std::uint8_t>;

/// VRRP and neighbor discovery are sent with this, and any other value shows that a router passed them on.
inline constexpr int kOnLinkHops = 255;

/// A band of 64 VRRP priorities each. Only a higher band preempts, so nothing fails back.
enum class Fitness { Down, Joining, Leaving, Serving };

template <class T>
[[nodiscard]] Bytes bytes_of(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof(value)};
}

/// Zeroed where `bytes` is too short.
template <class T>
[[nodiscard]] T from_bytes(Bytes bytes) {
  T value{};
  if (!bytes.empty()) std::memcpy(&value, bytes.data(), std::min(sizeof(T), bytes.size()));
  return value;
}

/// The Internet checksum (RFC 1071), which is 0 for a message that holds its right checksum.
[[nodiscard]] std::uint16_t checksum_of(Bytes message);
/// The same over a pseudo-header too.
[[nodiscard]] std::uint16_t checksum_of(Bytes message, const Ip& from, const Ip& to, int protocol);
void put_checksum(Packet& message, std::size_t offset, std::uint16_t checksum);

/// The next multiple of `period`. Timers on this grid share one wake-up.
[[nodiscard]] inline Instant next_tick(Instant now, Duration period) {
  return now + period - now.time_since_epoch() % period;
}

}  // namespace lbo::agent
