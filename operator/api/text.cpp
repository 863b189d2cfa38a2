#include "operator/api/text.hpp"

#include <algorithm>
#include <format>

#include <boost/nowide/utf/utf.hpp>

namespace lbo::api {
namespace {

/// Calls `visit` with each character and its bytes, until it returns false.
void for_each_character(std::string_view text, const auto& visit) {
  namespace utf = boost::nowide::utf;
  for (const char* at = text.begin(); at != text.end();) {
    const char* const start = at;
    const utf::code_point character = utf::utf_traits<char>::decode(at, text.end());
    const bool bad = character == utf::illegal || character == utf::incomplete;
    if (bad) at = start + 1;
    if (!(bad ? visit(0xFFFD, "\uFFFD") : visit(character, std::string_view(start, at)))) return;
  }
}

}  // namespace

std::string sample_of(const std::vector<std::string>& items, std::string_view separator, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
    if (i > 0) text += separator;
    text += items[i];
  }
  if (items.size() > most) text += std::format(" and {} more", items.size() - most);
  return text;
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string bounded_text(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view kEllipsis = "...";
  std::string result;
  std::size_t cut_at = 0;
  for_each_character(text, [&](char32_t, std::string_view bytes) {
    result += bytes;
    if (result.size() + kEllipsis.size() <= max_bytes) cut_at = result.size();
    return result.size() <= max_bytes;
  });
  return result.size() <= max_bytes ? result : result.substr(0, cut_at).append(kEllipsis);
}

std::string one_line(std::string_view text) {
  std::string line;
  for_each_character(text, [&](char32_t character, std::string_view bytes) {
    const bool control = character < 0x20 || (character >= 0x7F && character <= 0x9F);
    if (character == '\n') {
      line += "\\n";
    } else if (control || character == 0x2028 || character == 0x2029) {
      line += std::format("\\u{:04x}", static_cast<unsigned>(character));
    } else {
      line += bytes;
    }
    return true;
  });
  return line;
}

}  // namespace lbo::api
