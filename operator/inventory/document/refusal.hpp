#pragma once

#include <format>
#include <stdexcept>
#include <utility>

namespace lbo::inventory::document {

/// Why a whole document is unusable. It is thrown, as nothing else stops yaml-cpp midway, and `read` turns
/// it into a value.
struct Refusal : std::runtime_error {
  template <class... Args>
  explicit Refusal(std::format_string<Args...> message, Args&&... args)
      : std::runtime_error(std::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace lbo::inventory::document
