#include "operator/api/object_meta.hpp"

namespace lbo::api {

namespace {

std::string_view api_group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? std::string_view() : api_version.substr(0, slash);
}

void read_owner_reference(kube::JsonValue json, ObjectMeta& meta) {
  OwnerReference owner;
  bool controls = false;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "apiVersion") owner.api_version = kube::Symbol(value.text());
    if (field == "kind") owner.kind = kube::Symbol(value.text());
    if (field == "name") owner.name = kube::Symbol(value.text());
    if (field == "uid") owner.uid = kube::Symbol(value.text());
    if (field == "controller") controls = value.flag();
  });
  meta.has_owners = true;
  if (controls) meta.controller = std::move(owner);
}

}  // namespace

bool OwnerReference::is_a(const kube::Resource& resource) const {
  return kind.view() == resource.kind &&
         api_group_of(api_version.view()) == api_group_of(resource.api_version);
}

ObjectMeta ObjectMeta::decode(kube::JsonValue json) {
  ObjectMeta meta;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata") return;
    content.fields([&](std::string_view field, kube::JsonValue value) { meta.read_metadata(field, value); });
  });
  return meta;
}

bool ObjectMeta::read_metadata(std::string_view field, kube::JsonValue value) {
  if (field == "ownerReferences") {
    value.items([&](kube::JsonValue item) { read_owner_reference(item, *this); });
  } else if (field == "deletionTimestamp") {
    deleting = !value.text().empty();
  } else {
    return read_identity(field, value);
  }
  return true;
}

}  // namespace lbo::api
