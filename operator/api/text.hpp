#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lbo::api {

/// `a, b, c and 7 more`: keeps a message short however many there are.
[[nodiscard]] std::string sample_of(const std::vector<std::string>& items, std::string_view separator = ", ",
                                    std::size_t most = 10);

/// `1 node`, `2 nodes`.
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

/// Valid UTF-8 of at most `max_bytes`, ending in `...` if it was cut. Bad bytes become U+FFFD.
[[nodiscard]] std::string bounded_text(std::string_view text, std::size_t max_bytes);

/// With control characters and line separators escaped, so that it cannot forge a line or drive a terminal.
[[nodiscard]] std::string one_line(std::string_view text);

}  // namespace lbo::api
