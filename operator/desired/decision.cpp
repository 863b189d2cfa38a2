#include "operator/desired/decision.hpp"

#include <algorithm>
#include <format>

#include <boost/json/serialize.hpp>

#include "operator/desired/field_set.hpp"
#include "operator/desired/json_edit.hpp"

namespace lbo::desired {

namespace {

constexpr int kInvalid = 422;

bool refers_to(const Owner& owner, const LiveObject& live) {
  return live.controlled_by(owner.resource) && live.controller->name.view() == owner.name;
}

bool owns_all_fields(const LiveObject& live, boost::json::object manifest) {
  // No manager owns an object's identity.
  for (const std::string_view field : {"apiVersion", "kind"}) manifest.erase(field);
  for (const std::string_view field : {"name", "namespace"}) object_at(manifest, "metadata").erase(field);

  boost::json::object owned;
  for (const auto& [field, json] : live.owned_fields) {
    owned[field.view()] = kube::parse_json(json.str()).value_or(nullptr);
  }
  return !owned.empty() && still_owns(std::move(owned), std::move(manifest));
}

}  // namespace

std::string key_of(std::string_view ns, std::string_view name) {
  return ns.empty() ? std::string(name) : std::format("{}/{}", ns, name);
}

std::string describe(const kube::Target& target) {
  return std::format("{} {}", target.resource.kind, key_of(target.ns, target.name));
}

boost::json::object manifest_of(const Owner& owner, const Object& object) {
  const kube::Target& target = object.target;
  boost::json::object manifest = object.body;
  manifest["apiVersion"] = target.resource.api_version;
  manifest["kind"] = target.resource.kind;
  boost::json::object& metadata = object_at(manifest, "metadata");
  metadata["name"] = target.name;
  if (target.resource.namespaced) {
    metadata["namespace"] = target.ns;
    // No blockOwnerDeletion: where admission enforces it, it takes a permission on the owner's finalizers.
    array_at(metadata, "ownerReferences")
        .push_back(boost::json::object{{"apiVersion", owner.resource.api_version},
                                       {"kind", owner.resource.kind},
                                       {"name", owner.name},
                                       {"uid", owner.uid},
                                       {"controller", true}});
  }
  const std::string owner_key = key_of(owner.ns, owner.name);
  boost::json::object& annotations = object_at(metadata, "annotations");
  annotations[kOwnerAnnotation] = owner_key;
  annotations[kSealAnnotation] = seal(owner_key, key_of(target.ns, target.name));
  const std::string applied = digest(boost::json::serialize(manifest));
  annotations[kAppliedAnnotation] = applied;
  return manifest;
}

Decision decide(const Owner& owner, const boost::json::object& manifest, const LiveObject* live) {
  if (live == nullptr) return Decision::Create;
  const bool in_other_set = !live->owner.empty() && live->owner != key_of(owner.ns, owner.name);
  if (in_other_set || (live->controller && !refers_to(owner, *live))) return Decision::LeaveToItsOwner;
  if (live->deleting) return Decision::AwaitDeletion;
  if (!belongs_to(owner, *live) || (live->controller && live->controller->uid.view() != owner.uid)) {
    return Decision::Adopt;
  }
  const std::string_view applied =
      manifest.at("metadata").at("annotations").at(kAppliedAnnotation).as_string();
  if (live->annotations.find(kAppliedAnnotation) != applied) return Decision::Update;
  return owns_all_fields(*live, manifest) ? Decision::Nothing : Decision::Repair;
}

bool belongs_to(const Owner& owner, const LiveObject& live) {
  if (live.owner != key_of(owner.ns, owner.name)) return false;
  return live.ns.empty() ? !live.controller : live.ns == owner.ns && refers_to(owner, live);
}

bool needs_recreation(const kube::Error& error) {
  return error.code == kInvalid && !error.causes.empty() &&
         std::ranges::all_of(error.causes, [](const kube::Error::Cause& cause) {
           return cause.message.ends_with("field is immutable") ||
                  cause.message.ends_with("field is immutable when `immutable` is set");
         });
}

}  // namespace lbo::desired
