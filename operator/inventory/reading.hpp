#pragma once

#include <expected>
#include <memory>
#include <string_view>

#include "operator/api/condition.hpp"
#include "operator/inventory/document/document.hpp"

namespace lbo::inventory {

/// An inventory's hosts, or why there are none to go by.
using Reading = std::expected<std::shared_ptr<const document::Document>, api::Verdict>;

inline constexpr std::string_view kFetchFailed = "FetchFailed";
inline constexpr std::string_view kInvalidDocument = "InvalidDocument";

}  // namespace lbo::inventory
