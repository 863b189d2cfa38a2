#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "operator/net/ip.hpp"

namespace lbo::net {

struct Mac {
  std::array<std::uint8_t, 6> bytes{};

  /// From the first 6 bytes.
  static Mac of(Bytes bytes);
  static std::optional<Mac> parse(const std::string& text);
  [[nodiscard]] std::string to_string() const;

  friend auto operator<=>(const Mac&, const Mac&) = default;
};

}  // namespace lbo::net
