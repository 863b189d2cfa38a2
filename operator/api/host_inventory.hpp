#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "operator/api/custom_object.hpp"

namespace lbo::api {

/// One value of a ConfigMap or a Secret in the operator's namespace.
struct KeyRef {
  std::string name;
  std::string key;
};

struct HttpSource {
  /// Its query may be a credential, so it is never shown whole.
  std::string url;
  std::optional<KeyRef> token;
  std::optional<KeyRef> ca;
};

struct HostInventory : CustomObject {
  /// A ConfigMap's value, or a URL.
  std::variant<KeyRef, HttpSource> source;
  /// json, yaml, csv or rancher.
  std::string format = "json";
  std::chrono::nanoseconds interval = std::chrono::seconds(30);
  bool match_short_names = false;
  std::vector<std::string> allowed_prefixes;
  Amount max_removals{20, true};

  static HostInventory decode(kube::JsonValue json);

  /// Why the inventory may not set a well-formed label key, if so.
  [[nodiscard]] std::optional<std::string> forbids(std::string_view label_key) const;
};

}  // namespace lbo::api
