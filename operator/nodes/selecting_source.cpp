#include "operator/nodes/selecting_source.hpp"

#include <algorithm>
#include <format>
#include <iterator>

namespace lbo::nodes {
namespace {

constexpr std::string_view kLimitExceeded = "LimitExceeded";

}  // namespace

SelectingSource::SelectingSource(Stage stage, const kube::Resource& kind, const api::CustomObject& object,
                                 const api::NodeChoice& choice, Claim claim)
    : Source(stage, kind, object), claim_(std::make_shared<const Claim>(std::move(claim))) {
  if (!object.invalid) choice_ = choice;
}

bool SelectingSource::observe(const Sighting& sighting) {
  const std::string& name = sighting.node.name;
  return matches(name, sighting.labels) ? matched_.insert(name).second : matched_.erase(name) > 0;
}

bool SelectingSource::matches(const std::string& node, const LabelView& labels) const {
  return choice_.selector ? choice_.selector->matches(labels) : choice_.names.contains(node);
}

std::vector<std::string> SelectingSource::decide(const Situation& situation) {
  apply_limit(matched_.size(), situation.node_count);
  return {};
}

ClaimPtr SelectingSource::claim_on(const std::string& node) const {
  return matched_.contains(node) ? claim_ : nullptr;
}

std::vector<std::string> SelectingSource::missing() const {
  std::vector<std::string> names;
  std::ranges::set_difference(choice_.names, matched_, std::back_inserter(names));
  return names;
}

bool SelectingSource::frozen_for_good() const {
  return frozen() && frozen()->reason != kLimitExceeded;
}

bool SelectingSource::apply_limit(std::size_t count, std::size_t node_count) {
  if (frozen_for_good()) return false;
  const std::size_t allowed = choice_.limit.of(node_count);
  if (choice_.selector && count > allowed && std::ranges::any_of(claim_->taints, &api::Taint::repels)) {
    freeze(std::string(kLimitExceeded),
           std::format(
               "the selector would taint {} of {} nodes, and spec.nodes.limit ({}) allows {}. Its nodes stay "
               "as they are; select fewer nodes or raise the limit",
               count, node_count, choice_.limit.to_string(), allowed));
    return false;
  }
  thaw();
  return true;
}

}  // namespace lbo::nodes
