#pragma once

#include <string>
#include <string_view>

namespace informer::http {

/// Without the white space at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// Others' text, made fit for an error message: no control characters, and at most about 1 KiB.
[[nodiscard]] std::string one_line(std::string_view text);

/// Empty if it is not set.
[[nodiscard]] std::string environment_variable(const char* name);

}  // namespace informer::http
