#include "operator/api/taint.hpp"

#include <format>

#include "informer/kube/labels.hpp"

namespace lbo::api {

Taint Taint::decode(kube::JsonValue json) {
  Taint taint;
  json.fields([&](std::string_view field, kube::JsonValue text) {
    if (field == "key") taint.key = kube::Symbol(text.text());
    if (field == "value") taint.value = kube::Symbol(text.text());
    if (field == "effect") taint.effect = kube::Symbol(text.text());
    if (field == "timeAdded") taint.time_added = kube::Symbol(text.text());
  });
  return taint;
}

std::expected<Taint, std::string> Taint::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    return std::unexpected(std::format("\"{}\": write KEY[=VALUE]:EFFECT", text));
  }
  const std::string_view pair = text.substr(0, colon);
  const auto equals = pair.find('=');
  Taint taint(pair.substr(0, equals), equals == std::string_view::npos ? "" : pair.substr(equals + 1),
              text.substr(colon + 1));
  if (const auto problem = taint.problem()) return std::unexpected(std::format("\"{}\": {}", text, *problem));
  return taint;
}

std::string Taint::id() const {
  return key.str().append(":").append(effect.view());
}

std::optional<std::string> Taint::problem() const {
  if (auto rule = kube::label_key_problem(key.view())) return rule;
  if (auto rule = kube::label_value_problem(value.view())) return rule;
  if (auto rule = reserved_key_problem(key.view())) return rule;
  if (kube::key_prefix(key.view()) == "node.kubernetes.io") {
    return "Kubernetes manages the node.kubernetes.io/ taints; use a key of your own";
  }
  return taint_effect_problem(effect.view());
}

std::string Taint::to_string() const {
  return std::format("{}{}{}:{}", key.view(), value.empty() ? "" : "=", value.view(), effect.view());
}

boost::json::object Taint::to_json() const {
  boost::json::object json{{"key", key.view()}, {"effect", effect.view()}};
  if (!value.empty()) json["value"] = value.view();
  if (!time_added.empty()) json["timeAdded"] = time_added.view();
  return json;
}

std::optional<std::string> taint_effect_problem(std::string_view effect) {
  if (effect == kNoSchedule || effect == kPreferNoSchedule || effect == kNoExecute) return std::nullopt;
  return "the effect must be NoSchedule, PreferNoSchedule or NoExecute";
}

}  // namespace lbo::api
