#include "operator/forecast/object_forecast.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "informer/pager.hpp"
#include "operator/desired/decision.hpp"
#include "operator/desired/field_set.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/render.hpp"

namespace lbo::forecast {
namespace {

using desired::Decision;
using LivePtr = std::shared_ptr<const desired::LiveObject>;

/// Whether writing a workload's manifest changes its pod template: ours is new, or someone has edited it.
bool replaces_pods(const boost::json::object& manifest, const desired::LiveObject& live) {
  const boost::json::value& spec = manifest.at("spec");
  const boost::json::value& revision = manifest.at("metadata").at("annotations").at(api::kRevisionAnnotation);
  if (live.annotations.find(api::kRevisionAnnotation) != std::string_view(revision.as_string())) return true;
  const auto owned = kube::parse_json(std::string(live.owned_fields.find("f:spec").value_or("{}")));
  return !desired::still_owns(owned.value_or(nullptr),
                              boost::json::object{{"template", spec.at("template")}});
}

}  // namespace

http::Task<kube::Result<void>> ObjectPlanner::list() {
  const std::vector<desired::Kind> kinds = proxy::object_kinds();
  for (const desired::Kind& kind : kinds) {
    const auto listed = co_await informer::list_all<desired::LiveObject>(
        client_, {.target = {kind.resource},
                  .query = {.label_selector = proxy::our_label_selector(), .detail = kind.detail}});
    if (!listed && (!kind.optional || listed.error().transient())) co_return std::unexpected(listed.error());
    if (!listed) {
      unlisted_.emplace(kind.resource.kind, listed.error());
      continue;
    }
    for (const LivePtr& object : *listed) {
      kube::Target target{kind.resource, object->ns, object->name};
      simulation_.objects.emplace(desired::describe(target), object);
      by_owner_[object->owner].push_back(std::move(target));
    }
  }
  co_return kube::Result<void>();
}

http::Task<kube::Result<void>> ObjectPlanner::plan(const Balancers& stored) {
  const proxy::Observer& proxies = simulation_.proxies;
  const Balancers wanted(std::from_range, simulation_.balancers.all());
  for (const auto& balancer : wanted) {
    auto rendering = proxies.rendering(*balancer);
    if (!rendering) {
      if (const auto invalid = proxies.state(*balancer).invalid)
        blocked.emplace(balancer->key(), api::Verdict{false, "InvalidSpec", *invalid});
      continue;
    }
    const auto verdict = api::find_condition(balancer->status, "ProxyReady");
    const bool lacks_rights =
        verdict && verdict->reason == "AccessDenied" && std::ranges::contains(stored, balancer);
    std::vector<desired::Object> objects = proxies.objects(*balancer, std::move(*rendering), lacks_rights);
    const desired::Owner owner(api::kLoadBalancers, *balancer);
    use_live_fallback(owner, objects);
    for (const desired::Object& object : objects) {
      if (object.held) continue;
      const auto planned = co_await plan_write(owner, object);
      if (!planned) co_return planned;
    }
    if (!blocked.contains(balancer->key())) prune(*balancer, objects);
  }
  for (const auto& balancer : stored) {
    if (!simulation_.balancers.find(balancer->key())) prune(*balancer, {});
  }
  co_return kube::Result<void>();
}

LivePtr ObjectPlanner::find(const kube::Target& target) const {
  const auto found = simulation_.objects.find(desired::describe(target));
  return found == simulation_.objects.end() ? nullptr : found->second;
}

void ObjectPlanner::prune(const api::LoadBalancer& balancer, const std::vector<desired::Object>& kept) {
  const desired::Owner owner(api::kLoadBalancers, balancer);
  for (const kube::Target& target : by_owner_[balancer.key()]) {
    const LivePtr live = find(target);
    if (live->deleting || !desired::belongs_to(owner, *live) ||
        std::ranges::contains(kept, target, &desired::Object::target))
      continue;
    changes.push_back({target, ObjectForecast::Action::Delete, false, balancer.key()});
    simulation_.objects.erase(desired::describe(target));
  }
}

/// A workload that runs in its fallback form shows that the server refuses what the full form needs.
void ObjectPlanner::use_live_fallback(const desired::Owner& owner,
                                      std::vector<desired::Object>& objects) const {
  for (desired::Object& object : objects) {
    if (!object.fallback) continue;
    const auto manifest = desired::manifest_of(owner, {object.target, object.fallback->body});
    if (desired::decide(owner, manifest, find(object.target).get()) != Decision::Nothing) continue;
    object.held = true;
    for (desired::Object& other : objects) {
      other.held = other.held || std::ranges::contains(object.fallback->without, other.target);
    }
  }
}

http::Task<kube::Result<void>> ObjectPlanner::plan_write(const desired::Owner& owner,
                                                         const desired::Object& object) {
  if (const auto unlisted = unlisted_.find(object.target.resource.kind); unlisted != unlisted_.end()) {
    warnings.push_back(
        std::format("{} is left out: {}", desired::describe(object.target), unlisted->second.message));
    co_return kube::Result<void>();
  }
  LivePtr live = find(object.target);
  if (!live) {
    // It may exist without our label. Only its metadata is asked for, by a list, which needs no further
    // right.
    const auto listed = co_await informer::list_all<desired::LiveObject>(
        client_, {.target = {object.target.resource, object.target.ns},
                  .query = {.field_selector = "metadata.name=" + object.target.name,
                            .detail = kube::Detail::Metadata}});
    if (!listed) co_return std::unexpected(listed.error());
    if (!listed->empty()) live = listed->front();
  }
  const boost::json::object manifest = desired::manifest_of(owner, object);
  const Decision decision = desired::decide(owner, manifest, live.get());
  const std::string key = desired::key_of(owner.ns, owner.name);
  if (decision == Decision::Create || decision == Decision::AwaitDeletion) {
    changes.push_back({object.target, ObjectForecast::Action::Create, false, key});
  } else if (decision == Decision::LeaveToItsOwner) {
    const std::string message = desired::describe(object.target) +
                                " belongs to another controller; delete it, or rename the LoadBalancer";
    if (!object.optional) blocked.emplace(key, api::Verdict{false, "OwnedByOther", message});
  } else if (decision != Decision::Nothing) {
    const bool is_workload =
        object.target.resource == api::kDaemonSets || object.target.resource == api::kDeployments;
    changes.push_back(
        {object.target, ObjectForecast::Action::Update, is_workload && replaces_pods(manifest, *live), key});
  }
  co_return kube::Result<void>();
}

}  // namespace lbo::forecast
