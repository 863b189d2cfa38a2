#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "operator/net/ip.hpp"

/// Reads the replies on BIRD's control socket.
namespace lbo::agent {

struct BirdProtocolStatus {
  /// Empty if BIRD has no such protocol.
  std::string state;
  std::string last_error;
  /// How many routes are announced. Absent if the session does not carry the family.
  std::optional<std::int64_t> ipv4_routes;
  std::optional<std::int64_t> ipv6_routes;
};

/// A reply ends with a line whose four-digit code is followed by a space.
[[nodiscard]] bool is_whole_reply(std::string_view text);
/// The text of the last line, if its code is an error's.
[[nodiscard]] std::optional<std::string> error_in_reply(std::string_view reply);

/// From `show protocols all NAME`.
[[nodiscard]] BirdProtocolStatus read_protocol_status(std::string_view reply);
/// From `show bfd sessions`. `Down` if it is not listed.
[[nodiscard]] std::string read_bfd_state(std::string_view reply, const net::Ip& neighbor);

}  // namespace lbo::agent
