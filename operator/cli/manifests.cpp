#include "operator/cli/manifests.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <yaml-cpp/yaml.h>

#include "informer/kube/json.hpp"

namespace lbo::cli {
namespace {

/// More than any object that the API server would take, yet it stops an alias explosion early.
constexpr std::size_t kMostManifestValues = 1'000'000;

/// kubectl reads YAML 1.1, where `yes` and `off` are booleans.
boost::json::value typed_scalar(const YAML::Node& node) {
  if (node.Tag() != "?") return boost::json::string(node.Scalar());
  if (bool flag = false; YAML::convert<bool>::decode(node, flag)) return flag;
  if (std::int64_t whole = 0; YAML::convert<std::int64_t>::decode(node, whole)) return whole;
  if (double number = 0; YAML::convert<double>::decode(node, number) && std::isfinite(number)) return number;
  return boost::json::string(node.Scalar());
}

/// The members of `<<: *anchor`, or of a list of such, fill in what the map itself lacks.
void merge_into(boost::json::object& map, const boost::json::value& merged) {
  if (merged.is_object()) map.insert(merged.get_object().begin(), merged.get_object().end());
  if (!merged.is_array()) return;
  for (const boost::json::value& item : merged.get_array()) merge_into(map, item);
}

boost::json::value manifest_tree(const YAML::Node& node, int depth, std::size_t& values) {
  if (depth > informer::kube::kMaxJsonDepth || ++values > kMostManifestValues) {
    throw YAML::ParserException(node.Mark(), "nested too deeply, or too large once its aliases are expanded");
  }
  if (node.IsScalar()) return typed_scalar(node);
  if (node.IsSequence()) {
    boost::json::array list;
    for (const YAML::Node& item : node) list.push_back(manifest_tree(item, depth + 1, values));
    return list;
  }
  if (!node.IsMap()) return nullptr;
  boost::json::object map;
  for (const auto& member : node) {
    boost::json::value value = manifest_tree(member.second, depth + 1, values);
    if (member.first.Scalar() == "<<") {
      merge_into(map, value);
    } else {
      map[member.first.Scalar()] = std::move(value);
    }
  }
  return map;
}

void collect_objects(boost::json::value document, const YAML::Mark& at,
                     std::vector<boost::json::object>& objects) {
  if (document.is_null()) return;
  const boost::json::value* const kind =
      document.is_object() ? document.get_object().if_contains("kind") : nullptr;
  if (kind == nullptr || !kind->is_string()) {
    throw YAML::ParserException(at, "not a manifest: it has no kind");
  }
  boost::json::value* const items = document.get_object().if_contains("items");
  if (kind->get_string().ends_with("List") && items != nullptr && items->is_array()) {
    for (boost::json::value& item : items->get_array()) collect_objects(std::move(item), at, objects);
  } else {
    objects.push_back(std::move(document.get_object()));
  }
}

std::expected<std::vector<boost::json::object>, std::string> read_manifest_folder(const std::string& path) {
  constexpr std::array kExtensions{".yaml", ".yml", ".json"};
  std::set<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (std::ranges::contains(kExtensions, entry.path().extension().string())) files.insert(entry.path());
  }
  if (error) return std::unexpected(std::format("{}: {}", path, error.message()));
  std::vector<boost::json::object> objects;
  for (const std::string& file : files) {
    auto read = read_manifests(file);
    if (!read) return read;
    objects.append_range(*read);
  }
  return objects;
}

}  // namespace

std::expected<std::vector<boost::json::object>, std::string> parse_manifests(const std::string& text) {
  std::vector<boost::json::object> objects;
  try {
    std::size_t values = 0;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      collect_objects(manifest_tree(document, 1, values), document.Mark(), objects);
    }
  } catch (const YAML::Exception& error) {
    return std::unexpected(std::format("line {}: {}", error.mark.line + 1, error.msg));
  }
  return objects;
}

std::expected<std::vector<boost::json::object>, std::string> read_manifests(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return read_manifest_folder(path);
  }
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!file) return std::unexpected(std::format("{}: {}", path, std::strerror(errno)));
  std::ostringstream text;
  text << (path == "-" ? std::cin.rdbuf() : file.rdbuf());
  return parse_manifests(text.str()).transform_error([&](const std::string& why) {
    return std::format("{}: {}", path, why);
  });
}

}  // namespace lbo::cli
