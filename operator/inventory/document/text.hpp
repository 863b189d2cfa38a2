#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lbo::inventory::document {

/// Longer than any valid name, key or value, so text that is cut to this length stays invalid.
inline constexpr std::size_t kMaxTextSize = 320;

/// UTF-8 with no byte order mark and with `\n` line ends, from UTF-8, UTF-16 or Windows-1252. Throws a
/// `Refusal` for what is blank, too large or not such text.
[[nodiscard]] std::string decode_text(std::string bytes);

/// Without the white space around it, including the invisible kinds that come with pasted text.
[[nodiscard]] std::string_view trimmed(std::string_view text);

[[nodiscard]] std::string lower_case(std::string_view text);

}  // namespace lbo::inventory::document
