#include "informer/http/text.hpp"

#include <algorithm>
#include <cstdlib>

namespace informer::http {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string one_line(std::string_view text) {
  constexpr std::size_t kLimit = 1024;
  text = trimmed(text);
  std::size_t end = std::min(text.size(), kLimit);
  const auto inside_character = [&] { return end < text.size() && (text[end] & 0xC0) == 0x80; };
  while (end > 0 && inside_character()) --end;
  std::string line(text.substr(0, end));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return end < text.size() ? line + "..." : line;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace informer::http
