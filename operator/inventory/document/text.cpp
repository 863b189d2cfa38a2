#include "operator/inventory/document/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <optional>
#include <ranges>

#include <boost/nowide/utf/utf.hpp>
#include <simdjson.h>

#include "operator/inventory/document/document.hpp"
#include "operator/inventory/document/refusal.hpp"

namespace lbo::inventory::document {
namespace {

using namespace std::string_view_literals;
namespace utf = boost::nowide::utf;

constexpr std::string_view kByteOrderMark = "\uFEFF";
/// The mark, once a tool has taken it for Windows-1252 and saved that as UTF-8.
constexpr std::string_view kGarbledByteOrderMark = "\u00EF\u00BB\u00BF";
constexpr char kDosEndOfFile = '\x1A';

struct Signature {
  std::string_view start;
  std::string_view what;
};
constexpr std::array kForeignFiles{
    Signature{"PK\x03\x04", "a zip archive or an .xlsx or .ods workbook"},
    Signature{"\xD0\xCF\x11\xE0", "an .xls workbook"},
    Signature{"\x1F\x8B", "compressed with gzip"},
    Signature{"\xFF\xFE\0\0"sv, "UTF-32"},
    Signature{"\0\0\xFE\xFF"sv, "UTF-32"},
};

/// Bytes 0x80 to 0x9F; all others are their own code points.
constexpr std::u16string_view kWindows1252 = u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
static_assert(kWindows1252.size() == 0x20);

void check_size(std::size_t size) {
  if (size > kMaxBytes) {
    throw Refusal("the document is over {} MiB; split it among several inventories", kMaxBytes >> 20);
  }
}

/// Measures first, so that a result over the limit is never built.
std::string to_utf8(const auto& utf16_units) {
  const auto for_each_code_point = [&](auto visit) {
    for (auto at = utf16_units.begin(); at != utf16_units.end();) {
      const utf::code_point point = utf::utf_traits<char16_t>::decode(at, utf16_units.end());
      visit(utf::is_valid_codepoint(point) ? point : U'\uFFFD');
    }
  };
  std::size_t size = 0;
  for_each_code_point([&](utf::code_point point) { size += utf::utf_traits<char>::width(point); });
  check_size(size);
  std::string text;
  text.reserve(size);
  for_each_code_point(
      [&](utf::code_point point) { utf::utf_traits<char>::encode(point, std::back_inserter(text)); });
  return text;
}

/// With no mark, the zero half of a first ASCII character tells the order.
std::optional<std::endian> utf16_order(std::string_view bytes) {
  if (bytes.size() < 2 || (bytes[0] == '\0' && bytes[1] == '\0')) return std::nullopt;
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return std::endian::little;
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return std::endian::big;
  return std::nullopt;
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  if (bytes.size() % 2 != 0) {
    throw Refusal("the UTF-16 text ends in half a character, so it was cut off; supply the whole document");
  }
  const std::size_t high = order == std::endian::big ? 0 : 1;
  return to_utf8(std::views::iota(std::size_t{0}, bytes.size() / 2) |
                 std::views::transform([=](std::size_t i) {
                   return static_cast<char16_t>(static_cast<unsigned char>(bytes[2 * i + high]) << 8 |
                                                static_cast<unsigned char>(bytes[2 * i + 1 - high]));
                 }));
}

std::string from_windows_1252(std::string_view bytes) {
  return to_utf8(bytes | std::views::transform([](unsigned char byte) {
                   return byte >= 0x80 && byte < 0xA0 ? kWindows1252[byte - 0x80] : char16_t{byte};
                 }));
}

std::string in_utf8(std::string bytes) {
  for (const auto& [start, what] : kForeignFiles) {
    if (bytes.starts_with(start)) throw Refusal("the document is {}; save it as plain UTF-8 text", what);
  }
  if (const auto order = utf16_order(bytes)) return from_utf16(bytes, *order);
  if (simdjson::validate_utf8(bytes)) return bytes;
  return from_windows_1252(bytes);
}

void drop_markers(std::string& text) {
  std::string_view rest = text;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  if (rest.starts_with(kGarbledByteOrderMark)) rest.remove_prefix(kGarbledByteOrderMark.size());
  text.erase(0, text.size() - rest.size());
  if (text.ends_with(kDosEndOfFile)) text.pop_back();
}

void unify_line_ends(std::string& text) {
  std::size_t size = 0;
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') text[size++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  text.resize(size);
}

void check_content(std::string_view text) {
  if (text.contains('\0')) {
    throw Refusal("the document holds NUL bytes, so it is damaged or not text; save it as plain UTF-8 text");
  }
  const std::string start = lower_case(trimmed(text).substr(0, kMaxTextSize));
  if (start.empty()) throw Refusal("the document is empty; supply the list of hosts");
  if (start.starts_with("```")) throw Refusal("the document is in a Markdown fence; remove the ``` lines");
  if (start.starts_with("<!doctype") || start.starts_with("<html") || start.starts_with("<?xml")) {
    throw Refusal("the document is HTML or XML, perhaps a login page; give the address of the raw file");
  }
}

}  // namespace

std::string decode_text(std::string bytes) {
  check_size(bytes.size());
  std::string text = in_utf8(std::move(bytes));
  drop_markers(text);
  unify_line_ends(text);
  check_content(text);
  return text;
}

std::string_view trimmed(std::string_view text) {
  static constexpr std::array kBlanks{" "sv,      "\t"sv,     "\n"sv,     "\u00A0"sv,
                                      "\u200B"sv, "\u202F"sv, "\u3000"sv, kByteOrderMark};
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (!text.empty() && is_visible(text.front()) && is_visible(text.back())) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  return text | std::views::transform([](char c) {
           return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
         }) |
         std::ranges::to<std::string>();
}

}  // namespace lbo::inventory::document
