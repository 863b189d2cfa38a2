#include "operator/desired/live_object.hpp"

#include <format>
#include <tuple>

#include "operator/desired/json_edit.hpp"

namespace lbo::desired {

namespace {

void read_managed_entry(kube::JsonValue json, LiveObject& object) {
  std::string manager;
  bool applied = false;
  kube::Labels fields;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "manager") manager = value.text();
    if (field == "operation") applied = value.text() == "Apply";
    if (field == "fieldsV1" && (manager.empty() || manager == kFieldManager)) {
      value.fields([&](std::string_view name, kube::JsonValue owned) { fields.set(name, owned.raw()); });
    }
  });
  if (applied && manager == kFieldManager) object.owned_fields = std::move(fields);
}

void read_live_metadata(std::string_view field, kube::JsonValue value, LiveObject& object) {
  if (field == "managedFields") {
    value.items([&](kube::JsonValue entry) { read_managed_entry(entry, object); });
  } else if (field == "annotations") {
    value.fields([&](std::string_view key, kube::JsonValue text) {
      if (api::is_reserved(key)) object.annotations.set(key, text.text());
    });
  } else {
    object.read_metadata(field, value);
  }
}

}  // namespace

std::string seal(std::string_view owner_key, std::string_view object_key) {
  return digest(std::format("{} {}", owner_key, object_key));
}

LiveObject LiveObject::decode(kube::JsonValue json) {
  LiveObject object;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata" && section != "spec") return;
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (section == "metadata") {
        read_live_metadata(field, value, object);
      } else if (field == "replicas") {
        object.replicas = value.integer();
      }
    });
  });
  const auto owner = object.annotations.find(kOwnerAnnotation);
  if (owner && object.annotations.find(kSealAnnotation) == seal(*owner, object.key())) object.owner = *owner;
  return object;
}

bool LiveObject::differs_from(const LiveObject& other) const {
  const auto relevant = [](const LiveObject& one) {
    return std::tie(one.uid, one.controller, one.deleting, one.annotations, one.owned_fields, one.replicas);
  };
  return relevant(*this) != relevant(other);
}

}  // namespace lbo::desired
