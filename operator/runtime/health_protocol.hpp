#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "operator/runtime/health_server.hpp"

namespace lbo::runtime {

inline constexpr std::size_t kMaxRequestHeaderBytes = std::size_t{16} << 10;

/// The bytes that answer a client which has sent `received` so far; nothing while its header is incomplete.
[[nodiscard]] std::optional<std::string> answer_request(std::string_view received, const Routes& routes);

}  // namespace lbo::runtime
