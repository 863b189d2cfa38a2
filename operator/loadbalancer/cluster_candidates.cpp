#include "operator/loadbalancer/cluster_candidates.hpp"

#include <algorithm>
#include <format>

#include "operator/api/text.hpp"

namespace lbo::loadbalancer {

void NotReadyTimes::observe(const api::Node* before, const api::Node& after, kube::Time now) {
  if (after.ready && !lacks_network(after)) return forget(after.name);
  since_.try_emplace(after.name,
                     before != nullptr ? now : std::min(after.not_ready_since.value_or(now), now));
}

void NotReadyTimes::restart(const api::Node& live, kube::Time now) {
  const auto found = since_.find(live.name);
  if (found != since_.end())
    found->second = std::max(found->second, std::min(live.not_ready_since.value_or(now), now));
}

std::optional<kube::Time> NotReadyTimes::since(const std::string& node) const {
  const auto found = since_.find(node);
  return found == since_.end() ? std::nullopt : std::optional(found->second);
}

ClusterCandidates::ClusterCandidates(const Cluster& cluster, const NotReadyTimes& not_ready,
                                     const api::LoadBalancer& balancer, const Health& health, kube::Time now)
    : cluster_(cluster),
      not_ready_(not_ready),
      balancer_(balancer),
      health_(health),
      now_(now),
      requirements_(cluster.proxies.requirements().of(balancer)),
      source_(*cluster.board.find(nodes::source_id(api::kLoadBalancers, balancer.key()))),
      label_(balancer.node_label()) {}

nodes::LabelView ClusterCandidates::labels_of(const api::Node& node) const {
  return {node, cluster_.board.claims_on(node.name, &source_)};
}

const Candidate& ClusterCandidates::find(const std::string& name) const {
  const auto [found, is_new] =
      found_.try_emplace(name, Candidate{.name = name, .health = NodeHealth::Deleted});
  if (const auto node = is_new ? cluster_.nodes.find(name) : nullptr) {
    const nodes::LabelView labels = labels_of(*node);
    found->second = assess(*node, labels, balancer_.nodes.selector->matches(labels));
  }
  return found->second;
}

std::span<const Candidate> ClusterCandidates::all() const {
  if (all_) return *all_;
  all_.emplace().reserve(cluster_.nodes.size());
  for (const auto& node : cluster_.nodes.all()) {
    const nodes::LabelView labels = labels_of(*node);
    if (balancer_.nodes.selector->matches(labels)) all_->push_back(assess(*node, labels, true));
  }
  return *all_;
}

Candidate ClusterCandidates::assess(const api::Node& node, const nodes::LabelView& labels,
                                    bool matches) const {
  const bool marked = node.labels.contains(label_);
  const std::span<const nodes::SourceClaim> claims = cluster_.board.claims_on(node.name);
  // The pod of a node that has been released counts for nothing, even before it is told to stop.
  const bool claimed = std::ranges::contains(claims, source_.id(), &nodes::SourceClaim::source);
  const proxy::PodHealth pod = claimed ? health_.proxy.on(node.name) : proxy::PodHealth();
  const MemberHealth member = claimed ? health_.of(node) : MemberHealth();
  using Answer = addresses::Ability::Answer;
  const bool agent_is_due = member.proxy_serves && member.agent.answer == Answer::Unknown;
  const bool cannot_hold = member.agent.answer == Answer::No;

  Objection objection = matches ? general_objection(node, labels) : Objection{NodeHealth::NoLongerMatches};
  if (objection.health == NodeHealth::Fit && health_.agent_on) objection = agent_objection(labels);
  if (objection.health == NodeHealth::Fit && health_.proxy.on_members) {
    objection = proxy_objection(node, labels, claims, requirements_.scheduling, pod);
    if (objection.health == NodeHealth::Fit && !pod.scheduled) objection = port_conflict(claims, marked);
  }
  if (objection.health == NodeHealth::Fit && !marked && cluster_.board.was_refused(node.name, source_.id())) {
    objection.health = NodeHealth::WriteRefused;
  }
  std::optional<kube::Time> fails_at;
  // A network plugin sets its condition for a moment when it restarts, so that is timed like Ready.
  if (!node.ready || lacks_network(node))
    fails_at = not_ready_.since(node.name).value_or(now_) + balancer_.nodes.failover_after;
  if (objection.health == NodeHealth::Fit && fails_at) {
    objection.health = now_ < *fails_at ? NodeHealth::Flapping : NodeHealth::NotReady;
    if (node.ready) objection.detail = "NetworkUnavailable";
  }
  return {.name = node.name,
          .health = objection.health,
          .detail = std::move(objection.detail),
          .zone = std::string(labels.find(balancer_.nodes.spread_by).value_or("")),
          .marked = marked,
          .serving = member.serving,
          .in_use = member.in_use,
          .agent_fault = cannot_hold || agent_is_due ? member.agent.why : "",
          .cannot_hold = cannot_hold,
          .shared = is_shared(claims),
          .discouraged = is_discouraged(node),
          .fails_at = fails_at,
          .draining_until = pod.draining_until,
          .time_to_start = cannot_hold    ? std::chrono::seconds::zero()
                           : agent_is_due ? proxy::kTimeToStart
                                          : pod.time_to_start};
}

bool ClusterCandidates::is_shared(std::span<const nodes::SourceClaim> claims) const {
  return std::ranges::any_of(claims, [&](const nodes::SourceClaim& claim) {
    return claim.source != source_.id() && claim.source.starts_with(api::kLoadBalancers.kind);
  });
}

/// Of two pools that are on a node already and want the same port, the younger one leaves.
Objection ClusterCandidates::port_conflict(std::span<const nodes::SourceClaim> claims, bool marked) const {
  if (requirements_.host_ports.empty()) return {};
  for (const nodes::SourceClaim& claim : claims) {
    const nodes::Source& source = *cluster_.board.find(claim.source);
    const auto other =
        source.mark().empty() || &source == &source_ ? nullptr : cluster_.balancers.find(source.key());
    if (!other || (marked && other->nodes.is_pool() && source_.applies_before(source))) continue;
    const std::vector<std::string> ports =
        requirements_.ports_shared_with(cluster_.proxies.requirements().of(*other));
    if (!ports.empty())
      return {NodeHealth::PortConflict, std::format("{} has {}", other->key(), api::sample_of(ports))};
  }
  return {};
}

}  // namespace lbo::loadbalancer
