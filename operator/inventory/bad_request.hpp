#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace lbo::inventory {

/// What the JSON body of a 400 says is wrong, such as `exclude: Unknown filter field`; empty for any other
/// body. The token, and the paths and query values of the requests' `targets`, are left out wherever it
/// repeats them.
[[nodiscard]] std::string bad_request_cause(std::string body, std::initializer_list<std::string_view> targets,
                                            std::string_view authorization);

}  // namespace lbo::inventory
