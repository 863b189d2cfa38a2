#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

namespace lbo::cli {

/// The objects in YAML or JSON text, with scalars typed as kubectl types them. A `List` yields its items.
[[nodiscard]] std::expected<std::vector<boost::json::object>, std::string> parse_manifests(
    const std::string& text);

/// From a file, a folder's .yaml, .yml and .json files, or standard input for `-`. The error names the file.
[[nodiscard]] std::expected<std::vector<boost::json::object>, std::string> read_manifests(
    const std::string& path);

}  // namespace lbo::cli
