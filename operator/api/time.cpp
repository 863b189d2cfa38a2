#include "operator/api/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <format>

namespace lbo::api {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds kLongestDuration = std::chrono::years(10);
constexpr std::string_view kDigitsAndPoint = "0123456789.";

struct DurationUnit {
  std::string_view name;
  std::chrono::nanoseconds length;
};
constexpr std::array<DurationUnit, 7> kDurationUnits{
    {{"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"µs", 1us}, {"ns", 1ns}}};

std::string_view take_until(std::string_view& text, std::size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  return taken;
}

std::string date_and_time(Time time) {
  const std::time_t seconds =
      std::chrono::system_clock::to_time_t(std::chrono::floor<std::chrono::seconds>(time));
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &fields)};
}

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  std::tm fields{};
  const std::string terminated(text);
  if (!text.ends_with('Z') || strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &fields) == nullptr) {
    return std::nullopt;
  }
  // The clock's range ends in 2262, and Go's zero time is in the year 1.
  const int year = fields.tm_year + 1900;
  if (year < 1970 || year > 2200) return std::nullopt;
  return std::chrono::system_clock::from_time_t(timegm(&fields));
}

std::string format_time(Time time) {
  return date_and_time(time) + "Z";
}

std::string format_micro_time(Time time) {
  return std::format("{}.{:06}Z", date_and_time(time),
                     (time - std::chrono::floor<std::chrono::seconds>(time)) / 1us);
}

std::expected<std::chrono::nanoseconds, std::string> parse_duration(std::string_view text) {
  const auto refusal =
      std::unexpected(std::format("\"{}\" is not a duration; write one like 30s, 2m or 1h30m", text));
  if (text.empty()) return refusal;
  if (text == "0") return 0ns;
  std::chrono::nanoseconds total{};
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view digits = take_until(rest, rest.find_first_not_of(kDigitsAndPoint));
    const auto* const unit = std::ranges::find(
        kDurationUnits, take_until(rest, rest.find_first_of(kDigitsAndPoint)), &DurationUnit::name);
    double number = 0;
    const auto read = std::from_chars(digits.begin(), digits.end(), number, std::chars_format::fixed);
    if (read.ec != std::errc() || read.ptr != digits.end() || unit == kDurationUnits.end()) return refusal;
    const auto part = number * unit->length;
    if (part > kLongestDuration - total) {
      return std::unexpected(std::format("\"{}\" is over ten years", text));
    }
    total += std::chrono::round<std::chrono::nanoseconds>(part);
  }
  return total;
}

std::string format_duration(std::chrono::nanoseconds duration) {
  std::string text;
  for (const DurationUnit& unit : kDurationUnits) {
    if (unit.length < 1ms || duration < unit.length) continue;
    text += std::format("{}{}", duration / unit.length, unit.name);
    duration %= unit.length;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace lbo::api
