#include "operator/proxy/other_classes.hpp"

#include "operator/proxy/traefik.hpp"

namespace lbo::proxy {

OtherClass OtherClass::decode(kube::JsonValue json) {
  OtherClass other;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (section == "metadata") other.read_identity(field, value);
      if (section == "spec" && field == "controller") other.is_traefik = value.text() == kTraefikController;
    });
  });
  return other;
}

std::vector<std::string> traefik_classes(const informer::Indexer<OtherClass>& classes) {
  std::vector<std::string> names;
  for (const auto& other : classes.all()) {
    if (other->is_traefik) names.push_back(other->name);
  }
  return names;
}

}  // namespace lbo::proxy
