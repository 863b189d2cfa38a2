#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace informer::http {

[[nodiscard]] std::string base64_encode(std::string_view bytes);
/// White space is ignored. Nothing if `text` is not padded base64.
[[nodiscard]] std::optional<std::string> base64_decode(std::string_view text);

}  // namespace informer::http
