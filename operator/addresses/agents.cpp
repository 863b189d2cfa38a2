#include "operator/addresses/agents.hpp"

#include <algorithm>
#include <format>

namespace lbo::addresses {
namespace {

/// A pod that keeps crashing runs for a moment each time, so after a restart only readiness counts.
bool agent_runs(const pods::PodPtr& pod) {
  const pods::PodState& state = pod->state;
  return state.ready ||
         (state.phase.view() == "Running" && !state.in_trouble() && (state.restarts == 0 || pod->deleting));
}

}  // namespace

std::string Agents::note(const informer::Change<Report>& change) {
  if (!change.latest().name.starts_with(kReportPrefix)) return {};
  std::string node = change.latest().name.substr(kReportPrefix.size());
  by_node_[node].report = change.after;
  prune(node);
  return node;
}

std::string Agents::note(const informer::Change<pods::Pod>& change) {
  const pods::Pod& pod = change.latest();
  if (pod.labels.find("app.kubernetes.io/name").value_or("lb-operator") != "lb-operator") return {};
  if (change.before) {
    std::erase(by_node_[change.before->node].pods, change.before);
    prune(change.before->node);
  }
  if (change.after) by_node_[pod.node].pods.push_back(change.after);
  run_in_pods_ = true;
  return pod.node;
}

const Report* Agents::last_report(std::string_view node) const {
  return on(node).report.get();
}

const Report* Agents::report(std::string_view node) const {
  const Agent& agent = on(node);
  return !run_in_pods_ || std::ranges::any_of(agent.pods, agent_runs) ? agent.report.get() : nullptr;
}

const GroupReport* Agents::report(std::string_view node, std::string_view group) const {
  const Report* const whole = report(node);
  return whole != nullptr ? whole->find(group) : nullptr;
}

bool Agents::is_present(std::string_view node) const {
  const Agent& agent = on(node);
  return agent.report && (!run_in_pods_ || !agent.pods.empty());
}

Ability Agents::ability(std::string_view node) const {
  using enum Ability::Answer;
  const Agent& agent = on(node);
  if (run_in_pods_ && std::ranges::none_of(agent.pods, [](const pods::PodPtr& pod) {
        return pod->state.ready && !pod->deleting;
      })) {
    for (const pods::PodPtr& pod : agent.pods) {
      if (pod->deleting || !pod->state.in_trouble()) continue;
      const kube::Symbol& reason = pod->state.reason.empty() ? pod->state.phase : pod->state.reason;
      return {No, std::format("its agent's pod {}/{} does not run ({})", pod->ns, pod->name, reason.view())};
    }
    return {Unknown, agent.pods.empty() ? "it has no agent's pod" : "its agent's pod is not ready"};
  }
  if (!agent.report) return {Unknown, "its agent has not reported"};
  return {};
}

const Agents::Agent& Agents::on(std::string_view node) const {
  static const Agent none;
  const auto found = by_node_.find(node);
  return found == by_node_.end() ? none : found->second;
}

void Agents::prune(const std::string& node) {
  if (const Agent& agent = on(node); !agent.report && agent.pods.empty()) by_node_.erase(node);
}

}  // namespace lbo::addresses
