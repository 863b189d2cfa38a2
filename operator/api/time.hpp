#pragma once

#include <chrono>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

namespace lbo::api {

using Time = std::chrono::system_clock::time_point;

/// RFC 3339 in UTC, as the API server writes it: `2026-01-01T00:00:00Z`. A fraction is dropped.
[[nodiscard]] std::optional<Time> parse_time(std::string_view text);
[[nodiscard]] std::string format_time(Time time);
/// With exactly six fractional digits, which Leases and Events insist on.
[[nodiscard]] std::string format_micro_time(Time time);

/// Go's syntax, such as `30s`, `1m30s` or `1.5h`; never negative, and at most ten years.
[[nodiscard]] std::expected<std::chrono::nanoseconds, std::string> parse_duration(std::string_view text);
/// In the same syntax, to the millisecond.
[[nodiscard]] std::string format_duration(std::chrono::nanoseconds duration);

}  // namespace lbo::api
