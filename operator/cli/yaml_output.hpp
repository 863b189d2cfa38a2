#pragma once

#include <string>

#include <boost/json/object.hpp>

namespace lbo::cli {

/// One YAML document, from its `---` to its last newline. kubectl reads each string back as a string.
[[nodiscard]] std::string to_yaml(const boost::json::object& manifest);

}  // namespace lbo::cli
