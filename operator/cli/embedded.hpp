#pragma once

#include <string_view>

namespace lbo::cli {

// The build fills these in.
extern const std::string_view kVersion;
extern const std::string_view kCrds;

}  // namespace lbo::cli
