#include "operator/inventory/document/text.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include <rapidjson/encodedstream.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include "informer/http/text.hpp"
#include "operator/inventory/document/refusal.hpp"

namespace lbo::inventory::document {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\uFEFF";
/// The mark, once a tool has taken it for Windows-1252 and saved that as UTF-8.
constexpr std::string_view kGarbledByteOrderMark = "\u00EF\u00BB\u00BF";
/// With the mark of UTF-16, which is all that an empty file from Windows holds.
constexpr std::array kByteOrderMarks{kByteOrderMark, kGarbledByteOrderMark, "\xFF\xFE"sv};
constexpr char kDosEndOfFile = '\x1A';

constexpr std::array kPastedBlanks{"\u00A0"sv, "\u200B"sv, "\u202F"sv, "\u3000"sv, kByteOrderMark};
constexpr std::array kDashes{"\u2010"sv, "\u2011"sv, "\u2013"sv, "\u2014"sv};
/// The no-break space of a spreadsheet that was not saved as UTF-8.
constexpr char kOneByteNoBreakSpace = '\xA0';

bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

char lower_char(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// The size of the one of `choices` that the text starts with, or 0.
std::size_t leading(std::string_view text, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find_if(choices, [&](auto choice) { return text.starts_with(choice); });
  return found == choices.end() ? 0 : found->size();
}

/// In lower case, with one `joint` for each run of separators between words. `separator` gives the size of
/// the one that its argument starts with.
std::string rejoined(std::string_view text, char joint, std::size_t (*separator)(std::string_view)) {
  std::string result;
  bool gap = false;
  while (!text.empty()) {
    const std::size_t size = separator(text);
    if (size == 0 && gap && !result.empty()) result += joint;
    if (size == 0) result += lower_char(text.front());
    gap = size > 0;
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

/// A RapidJSON output stream.
struct StringSink {
  using Ch = char;
  std::string text;
  void Put(char byte) { text += byte; }  // NOLINT(readability-identifier-naming)
};

/// RapidJSON knows UTF-16 with or without a byte order mark. Anything else is left as it is, and so is UTF-16
/// that was cut within a unit.
std::string to_utf8(std::string bytes) {
  namespace rj = rapidjson;
  rj::MemoryStream memory(bytes.data(), bytes.size());
  rj::AutoUTFInputStream<unsigned, rj::MemoryStream> input(memory);
  if ((input.GetType() != rj::kUTF16LE && input.GetType() != rj::kUTF16BE) || bytes.size() % 2 != 0)
    return bytes;
  StringSink output;
  while (input.Peek() != 0 || memory.src_ != memory.end_) {
    const char* const next_unit = memory.src_;
    if (rj::Transcoder<rj::AutoUTF<unsigned>, rj::UTF8<>>::Transcode(input, output)) continue;
    // Half a surrogate pair must not take the next unit with it, which may be a delimiter.
    output.text += "\uFFFD";
    memory.src_ = next_unit;
    input.Take();
  }
  return std::move(output.text);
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
  if (text.starts_with("PK\x03\x04") || text.starts_with("\xD0\xCF\x11\xE0")) {
    throw Refusal("the document is a zip archive or an .xlsx, .xls or .ods workbook; save it as CSV");
  }
  if (text.starts_with("\x1F\x8B")) throw Refusal("the document is compressed with gzip twice; do so once");
  if (text.contains('\0')) {
    throw Refusal("the document holds NUL bytes, so it is damaged, cut off or UTF-32; save it as UTF-8");
  }
  const std::string start = lower_case(without_padding(text).substr(0, kMaxTextSize));
  if (start.empty()) throw Refusal("the document is empty; supply the list of hosts");
  if (start.starts_with("```")) throw Refusal("the document is in a Markdown fence; remove the ``` lines");
  if (start.starts_with("<!doctype") || start.starts_with("<html") || start.starts_with("<?xml")) {
    throw Refusal("the document is HTML or XML, perhaps a login page; give the address of the raw file");
  }
}

}  // namespace

std::string decode_text(std::string bytes) {
  bytes = to_utf8(std::move(bytes));
  std::string_view rest = bytes;
  while (const std::size_t mark = leading(rest, kByteOrderMarks)) {
    rest.remove_prefix(mark);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return bytes;
}

std::string document_text(std::string bytes) {
  std::string text = decode_text(std::move(bytes));
  if (text.ends_with(kDosEndOfFile)) text.pop_back();
  unify_line_ends(text);
  check_content(text);
  return text;
}

std::string_view without_padding(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (!text.empty() && is_visible(text.front()) && is_visible(text.back())) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = informer::http::trimmed(text);
    for (const std::string_view blank : kPastedBlanks) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
    while (text.starts_with(kOneByteNoBreakSpace)) text.remove_prefix(1);
    // After any other byte outside ASCII, this one ends a UTF-8 character.
    const std::size_t last = text.find_last_not_of(kOneByteNoBreakSpace);
    if (last != std::string_view::npos && is_ascii(text[last])) text = text.substr(0, last + 1);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  return text | std::views::transform(lower_char) | std::ranges::to<std::string>();
}

bool equal_in_any_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_char, lower_char);
}

std::string normalized_heading(std::string_view text) {
  return rejoined(text, ' ', [](std::string_view rest) -> std::size_t {
    return " \t\n"sv.contains(rest.front()) ? 1 : leading(rest, kPastedBlanks);
  });
}

std::string slug(std::string_view text) {
  return rejoined(text, '-', [](std::string_view rest) -> std::size_t {
    const char c = lower_char(rest.front());
    if (!is_ascii(c)) return std::max(leading(rest, kPastedBlanks), leading(rest, kDashes));
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ? 0 : 1;
  });
}

}  // namespace lbo::inventory::document
