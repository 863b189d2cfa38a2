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
#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <yaml-cpp/yaml.h>

#include "informer/kube/json.hpp"
#include "operator/inventory/document/text.hpp"
#include "operator/inventory/document/yaml_fault.hpp"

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
    // An indent of no-break spaces parses, as the start of a key at another level.
    if (member.first.Scalar().starts_with("\u00A0"))
      throw YAML::ParserException(member.first.Mark(), "not a field's name");
    boost::json::value value = manifest_tree(member.second, depth + 1, values);
    if (member.first.Scalar() == "<<") {
      merge_into(map, value);
    } else {
      map[member.first.Scalar()] = std::move(value);
    }
  }
  return map;
}

/// kubectl sends `2.0` as `2`.
void make_numbers_whole(boost::json::value& value) {
  boost::system::error_code inexact;
  if (auto* const map = value.if_object()) {
    for (auto& member : *map) make_numbers_whole(member.value());
  } else if (auto* const list = value.if_array()) {
    std::ranges::for_each(*list, make_numbers_whole);
  } else if (const auto whole = value.to_number<std::int64_t>(inexact); !inexact) {
    value = whole;
  }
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
    make_numbers_whole(document);
    objects.push_back(std::move(document.get_object()));
  }
}

bool is_kustomization_file(const std::filesystem::path& path) {
  constexpr std::array kNames{"kustomization.yaml", "kustomization.yml", "Kustomization"};
  return std::ranges::contains(kNames, path.filename().string());
}

/// Flux's kind of the same name is in another group, and is an ordinary object.
bool is_kustomization(const boost::json::object& object) {
  const boost::json::value* const version = object.if_contains("apiVersion");
  if (version == nullptr) return object.at("kind") == "Kustomization";
  return version->is_string() && version->get_string().starts_with("kustomize.config.k8s.io/");
}

/// A base and its patches, read as plain files, are not what Kustomize would apply.
std::unexpected<std::string> refuse_kustomization(const std::filesystem::path& file) {
  return std::unexpected(std::format(
      "{} is a Kustomization, which plan does not build; use: kubectl kustomize {} | lb-operator plan -f -",
      file == "-" ? "standard input" : file.string(),
      file == "-"              ? "FOLDER"
      : file.has_parent_path() ? file.parent_path().string()
                               : "."));
}

std::expected<void, std::string> read_manifest_file(const std::string& path, Manifests& into) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!file) return std::unexpected(std::format("{}: {}", path, std::strerror(errno)));
  if (is_kustomization_file(path)) return refuse_kustomization(path);
  std::ostringstream bytes;
  bytes << (path == "-" ? std::cin.rdbuf() : file.rdbuf());
  const auto objects = parse_manifests(inventory::document::decode_text(std::move(bytes).str()));
  if (!objects) return std::unexpected(std::format("{}: {}", path, objects.error()));
  if (std::ranges::any_of(*objects, is_kustomization)) return refuse_kustomization(path);
  into.objects.append_range(*objects);
  return {};
}

/// As kubectl does, it takes files and subfolders together in the order of their names, and follows no link
/// to a folder.
std::expected<void, std::string> read_manifest_folder(const std::string& path, bool recursive,
                                                      Manifests& into) {
  constexpr std::array kExtensions{".yaml", ".yml", ".json"};
  std::error_code error;
  const std::set<std::filesystem::directory_entry> entries(std::from_range,
                                                           std::filesystem::directory_iterator(path, error));
  if (error) return std::unexpected(std::format("{}: {}", path, error.message()));
  // First, since a patch beside it may be no manifest at all.
  if (const auto found = std::ranges::find_if(entries, is_kustomization_file); found != entries.end()) {
    return refuse_kustomization(*found);
  }
  for (const std::filesystem::directory_entry& entry : entries) {
    std::expected<void, std::string> read;
    if (!entry.is_directory(error)) {
      if (std::ranges::contains(kExtensions, entry.path().extension().string()))
        read = read_manifest_file(entry.path(), into);
    } else if (recursive && !entry.is_symlink(error)) {
      read = read_manifest_folder(entry.path(), recursive, into);
    } else if (!recursive && !entry.path().filename().string().starts_with('.')) {
      into.skipped_folders.push_back(entry.path());
    }
    if (!read) return read;
  }
  return {};
}

}  // namespace

std::expected<std::vector<boost::json::object>, std::string> parse_manifests(const std::string& text) {
  std::vector<boost::json::object> objects;
  if (text.starts_with("```")) return std::unexpected("it is in a Markdown fence; remove the ``` lines");
  try {
    // JSON is nearly YAML, but yaml-cpp refuses the escapes that JSON writes for an emoji.
    boost::system::error_code not_json;
    if (auto json = boost::json::parse(text, not_json, {}, {.max_depth = informer::kube::kMaxJsonDepth});
        !not_json) {
      collect_objects(std::move(json), YAML::Mark(), objects);
      return objects;
    }
    std::size_t values = 0;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      collect_objects(manifest_tree(document, 1, values), document.Mark(), objects);
    }
  } catch (const YAML::Exception& error) {
    const int line = error.mark.line + 1;
    const auto fault = inventory::document::invisible_yaml_fault(text, line);
    return std::unexpected(std::format("line {}: {}{}", line, error.msg, fault ? "; " + *fault : ""));
  }
  // With bare carriage returns, a first comment runs to the end of the file.
  if (const auto fault = objects.empty() ? inventory::document::invisible_yaml_fault(text) : std::nullopt) {
    return std::unexpected(*fault);
  }
  return objects;
}

std::expected<Manifests, std::string> read_manifests(const std::string& path, bool recursive) {
  Manifests manifests;
  std::error_code ignored;
  const auto read = std::filesystem::is_directory(path, ignored)
                        ? read_manifest_folder(path, recursive, manifests)
                        : read_manifest_file(path, manifests);
  return read.transform([&] { return std::move(manifests); });
}

std::string manifest_text(const boost::json::value& manifest, std::string_view pointer) {
  boost::system::error_code absent;
  const boost::json::value* const value = manifest.find_pointer(pointer, absent);
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

}  // namespace lbo::cli
