#include "operator/api/toleration.hpp"

#include <format>

#include "informer/kube/labels.hpp"

namespace lbo::api {

Toleration Toleration::decode(kube::JsonValue json) {
  Toleration toleration{.value = ""};
  bool any_value = false;
  json.fields([&](std::string_view field, kube::JsonValue item) {
    if (field == "key") toleration.key = item.text();
    if (field == "value") toleration.value = item.text();
    if (field == "operator") any_value = item.text() == "Exists";
    if (field == "effect") toleration.effect = item.text();
    if (field == "tolerationSeconds") toleration.seconds = item.integer();
  });
  if (any_value) toleration.value.reset();
  return toleration;
}

std::expected<Toleration, std::string> Toleration::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string_view pair = text.substr(0, colon);
  const std::size_t equals = pair.find('=');

  Toleration toleration{.key = std::string(pair.substr(0, equals))};
  std::optional<std::string> problem = kube::label_key_problem(toleration.key);
  if (!problem && equals != std::string_view::npos) {
    toleration.value = pair.substr(equals + 1);
    problem = kube::label_value_problem(*toleration.value);
  }
  if (!problem && colon != std::string_view::npos) {
    toleration.effect = text.substr(colon + 1);
    problem = taint_effect_problem(toleration.effect);
  }
  if (problem) return std::unexpected(std::format("\"{}\" is not KEY[=VALUE][:EFFECT]: {}", text, *problem));
  return toleration;
}

bool Toleration::tolerates(const Taint& taint) const {
  return (key.empty() || key == taint.key.view()) && (!value || *value == taint.value.view()) &&
         (effect.empty() || effect == taint.effect.view());
}

boost::json::object Toleration::to_json() const {
  boost::json::object json;
  if (!key.empty()) json["key"] = key;
  json["operator"] = value ? "Equal" : "Exists";
  if (value && !value->empty()) json["value"] = *value;
  if (!effect.empty()) json["effect"] = effect;
  if (seconds) json["tolerationSeconds"] = *seconds;
  return json;
}

}  // namespace lbo::api
