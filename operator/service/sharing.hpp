#pragma once

#include <optional>
#include <string>

#include "operator/service/service.hpp"

namespace lbo::service {

/// Why two Services may not have one address, with the remedy. Nothing if they may.
[[nodiscard]] std::optional<std::string> why_not_shared(const Sharing& one, const Sharing& other);

}  // namespace lbo::service
