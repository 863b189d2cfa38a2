#include "operator/nodes/source.hpp"

#include <tuple>

namespace lbo::nodes {

Source::Source(Stage stage, const kube::Resource& kind, const api::CustomObject& object)
    : frozen_claim_(std::make_shared<const Claim>(Claim{.frozen = true})),
      stage_(stage),
      kind_(kind),
      object_{object.ns, object.name, object.uid},
      key_(object.key()),
      id_(source_id(kind, key_)) {
  // Load balancers apply from the oldest on, the others by name. One that is not stored yet is the newest.
  if (stage == Stage::LoadBalancer) seniority_ = object.created.value_or(kube::Time::max());
  if (object.invalid) {
    freeze("InvalidSpec", *object.invalid + ". Its nodes stay as they are until that is corrected");
  }
}

bool Source::applies_before(const Source& other) const {
  return std::tie(stage_, seniority_, key_) < std::tie(other.stage_, other.seniority_, other.key_);
}

std::string Source::remark_on(const std::string& node) const {
  const auto found = remarks_.find(node);
  return found == remarks_.end() ? "" : found->second;
}

void Source::freeze(std::string reason, std::string message) {
  frozen_ = api::Verdict{false, std::move(reason), std::move(message)};
}

}  // namespace lbo::nodes
