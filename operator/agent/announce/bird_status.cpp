#include "operator/agent/announce/bird_status.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>
#include <vector>

#include "informer/http/text.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::agent {
namespace {

constexpr std::size_t kCodeLength = 4;

bool has_code(std::string_view line) {
  return line.size() > kCodeLength && std::ranges::all_of(line.substr(0, kCodeLength), [](char digit) {
           return digit >= '0' && digit <= '9';
         });
}

std::string_view last_line_of(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text.substr(text.rfind('\n') + 1);
}

/// Without their codes and indentation.
std::vector<std::string_view> reply_lines(std::string_view reply) {
  std::vector<std::string_view> lines;
  for (const auto piece : std::views::split(reply, '\n')) {
    const std::string_view line(piece);
    lines.push_back(http::trimmed(has_code(line) ? line.substr(kCodeLength + 1) : line));
  }
  return lines;
}

/// From `0 imported, 12 exported, 0 preferred`.
std::int64_t exported_in(std::string_view counts) {
  const std::string_view before = counts.substr(0, counts.find(" exported"));
  std::int64_t count = 0;
  std::istringstream(std::string(before.substr(before.rfind(' ') + 1))) >> count;
  return count;
}

}  // namespace

bool is_whole_reply(std::string_view text) {
  const std::string_view line = last_line_of(text);
  return text.ends_with('\n') && has_code(line) && line[kCodeLength] == ' ';
}

std::optional<std::string> error_in_reply(std::string_view reply) {
  const std::string_view line = last_line_of(reply);
  if (!has_code(line) || line.front() < '8') return std::nullopt;
  return std::string(line.substr(kCodeLength + 1));
}

BirdProtocolStatus read_protocol_status(std::string_view reply) {
  BirdProtocolStatus status;
  bool in_ipv6 = false;
  for (const std::string_view line : reply_lines(reply)) {
    if (line.starts_with("Channel ")) in_ipv6 = line.ends_with("ipv6");
    const std::string_view key = line.substr(0, line.find(':'));
    const std::string_view value = http::trimmed(line.substr(std::min(key.size() + 1, line.size())));
    if (key == "BGP state") status.state = value;
    if (key == "Last error") status.last_error = value;
    if (key == "Routes") (in_ipv6 ? status.ipv6_routes : status.ipv4_routes) = exported_in(value);
  }
  return status;
}

std::string read_bfd_state(std::string_view reply, const net::Ip& neighbor) {
  for (const std::string_view line : reply_lines(reply)) {
    std::string address;
    std::string interface;
    std::string state;
    std::istringstream(std::string(line)) >> address >> interface >> state;
    if (net::Ip::parse(address) == neighbor) return state;
  }
  return "Down";
}

}  // namespace lbo::agent
