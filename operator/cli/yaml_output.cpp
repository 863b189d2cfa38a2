#include "operator/cli/yaml_output.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/serialize.hpp>
#include <yaml-cpp/yaml.h>

namespace lbo::cli {
namespace {

/// yaml-cpp quotes what would break the syntax, but not what YAML 1.1 would take for a number or a boolean.
void emit_text(YAML::Emitter& out, std::string_view text) {
  constexpr auto kKeywords =
      std::to_array<std::string_view>({"y", "n", "yes", "no", "on", "off", "true", "false", "null"});
  const bool is_word = !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
                       !std::ranges::contains(kKeywords, boost::to_lower_copy(std::string(text)));
  if (!is_word) out << YAML::DoubleQuoted;
  out << std::string(text);
}

// NOLINTNEXTLINE(misc-no-recursion): a manifest of ours is a few levels deep.
void emit(YAML::Emitter& out, const boost::json::value& value) {
  if (const auto* const object = value.if_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, item] : *object) {
      emit_text(out, key);
      emit(out, item);
    }
    out << YAML::EndMap;
  } else if (const auto* const array = value.if_array()) {
    out << YAML::BeginSeq;
    for (const boost::json::value& item : *array) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emit_text(out, value.get_string());
  } else {
    out << boost::json::serialize(value);
  }
}

}  // namespace

std::string to_yaml(const boost::json::object& manifest) {
  YAML::Emitter out;
  out << YAML::BeginDoc;
  emit(out, manifest);
  return std::string(out.c_str()) + '\n';
}

}  // namespace lbo::cli
