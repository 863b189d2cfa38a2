#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "operator/runtime/namespaces.hpp"

namespace lbo::api {

/// `a, b, c and 7 more`: keeps a message short however many there are.
[[nodiscard]] std::string sample_of(const std::vector<std::string>& items, std::string_view separator = ", ",
                                    std::size_t most = 10);

/// `1 node`, `2 nodes`.
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace lbo::api
