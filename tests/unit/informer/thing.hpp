#pragma once

#include <format>
#include <memory>
#include <string>

#include "informer/indexer.hpp"
#include "informer/object.hpp"

namespace informer {

/// The smallest kind that an informer can hold.
struct Thing : Object {
  std::string colour;

  static Thing decode(kube::JsonValue json) {
    Thing thing;
    json.fields([&](std::string_view section, kube::JsonValue content) {
      if (section == "colour") thing.colour = content.text();
      if (section != "metadata") return;
      content.fields(
          [&](std::string_view field, kube::JsonValue value) { thing.read_identity(field, value); });
    });
    return thing;
  }
};

inline std::shared_ptr<const Thing> thing(const std::string& name, const std::string& version,
                                          const std::string& uid = "u", const std::string& colour = "") {
  return std::make_shared<const Thing>(Object{"", name, uid, version}, colour);
}

/// `+a@1`, `~a@2` or `-a@2`.
inline std::string summary(const Change<Thing>& change) {
  const char sign = !change.before ? '+' : change.after ? '~' : '-';
  return std::format("{}{}@{}", sign, change.latest().name, change.latest().resource_version);
}

}  // namespace informer
