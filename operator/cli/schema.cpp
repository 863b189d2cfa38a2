#include "operator/cli/schema.hpp"

#include <format>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "operator/cli/embedded.hpp"
#include "operator/cli/manifests.hpp"

namespace lbo::cli {
namespace {

const boost::json::value* schema_of_member(const boost::json::object& schema, std::string_view name) {
  const boost::json::value* const properties = schema.if_contains("properties");
  const boost::json::value* const own =
      properties != nullptr ? properties->as_object().if_contains(name) : nullptr;
  return own != nullptr ? own : schema.if_contains("additionalProperties");
}

std::optional<std::string> unknown_below(const boost::json::value& value, const boost::json::object& schema,
                                         const std::string& path) {
  if (const auto* const items = schema.if_contains("items"); items != nullptr && value.is_array()) {
    for (std::size_t i = 0; i < value.get_array().size(); ++i) {
      if (auto found =
              unknown_below(value.get_array()[i], items->as_object(), std::format("{}[{}]", path, i))) {
        return found;
      }
    }
  }
  if (!value.is_object()) return std::nullopt;
  for (const auto& [name, member] : value.get_object()) {
    std::string below = (path.empty() ? "" : path + ".") + std::string(name);
    // The server has its own schema for an object's metadata.
    if (below == "metadata") continue;
    if (const boost::json::value* const known = schema_of_member(schema, name)) {
      if (auto found = unknown_below(member, known->as_object(), below)) return found;
    } else if (!schema.contains("x-kubernetes-preserve-unknown-fields")) {
      return below;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> unknown_field(const boost::json::object& manifest) {
  static const std::vector<boost::json::object> crds = parse_manifests(std::string(kCrds)).value();
  for (const boost::json::object& crd : crds) {
    const boost::json::value& spec = crd.at("spec");
    if (spec.at_pointer("/names/kind") != manifest.at("kind")) continue;
    return unknown_below(manifest, spec.at_pointer("/versions/0/schema/openAPIV3Schema").as_object(), "");
  }
  return std::nullopt;
}

}  // namespace lbo::cli
