#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>

#include "informer/kube/json.hpp"
#include "informer/kube/symbol.hpp"
#include "operator/api/names.hpp"

namespace lbo::api {

inline constexpr std::string_view kNoSchedule = "NoSchedule";
inline constexpr std::string_view kPreferNoSchedule = "PreferNoSchedule";
inline constexpr std::string_view kNoExecute = "NoExecute";

/// A node has at most one taint for each key and effect.
struct Taint {
  Taint() = default;
  Taint(std::string_view taint_key, std::string_view taint_value, std::string_view taint_effect)
      : key(taint_key), value(taint_value), effect(taint_effect) {}

  kube::Symbol key;
  kube::Symbol value;
  kube::Symbol effect;
  /// Only ever copied.
  kube::Symbol time_added;

  static Taint decode(kube::JsonValue json);
  /// Reads `KEY[=VALUE]:EFFECT`.
  static std::expected<Taint, std::string> parse(std::string_view text);

  /// `key:Effect`.
  [[nodiscard]] std::string id() const;
  /// Whether it keeps pods off the node, rather than only discouraging them.
  [[nodiscard]] bool repels() const { return effect.view() != kPreferNoSchedule; }
  /// Why a user may not ask for it, if so.
  [[nodiscard]] std::optional<std::string> problem() const;
  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] boost::json::object to_json() const;

  friend bool operator==(const Taint&, const Taint&) = default;
};

[[nodiscard]] std::optional<std::string> taint_effect_problem(std::string_view effect);

}  // namespace lbo::api
