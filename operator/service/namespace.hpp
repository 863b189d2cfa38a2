#pragma once

#include "informer/kube/labels.hpp"
#include "informer/kube/resource.hpp"
#include "informer/object.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::service {

inline constexpr kube::Resource kNamespaces{"v1", "namespaces", "Namespace", false};

struct Namespace : informer::Object {
  kube::Labels labels;

  static Namespace decode(kube::JsonValue json) {
    Namespace one;
    json.fields([&](std::string_view section, kube::JsonValue content) {
      if (section != "metadata") return;
      content.fields([&](std::string_view field, kube::JsonValue value) {
        if (one.read_identity(field, value) || field != "labels") return;
        value.fields([&](std::string_view key, kube::JsonValue text) { one.labels.set(key, text.text()); });
      });
    });
    return one;
  }
};

}  // namespace lbo::service
