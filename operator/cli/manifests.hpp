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

struct Manifests {
  /// In the order in which `kubectl apply` would send them.
  std::vector<boost::json::object> objects;
  /// The subfolders that were not read.
  std::vector<std::string> skipped_folders;
};

/// From a file, a folder's .yaml, .yml and .json files, or standard input for `-`. The error names the file.
/// A Kustomization is an error.
[[nodiscard]] std::expected<Manifests, std::string> read_manifests(const std::string& path, bool recursive);

/// The string at a JSON pointer, or empty.
[[nodiscard]] std::string manifest_text(const boost::json::value& manifest, std::string_view pointer);

}  // namespace lbo::cli
