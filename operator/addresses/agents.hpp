#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "informer/indexer.hpp"
#include "operator/addresses/api/report.hpp"
#include "operator/pods/pod.hpp"

namespace lbo::addresses {

/// Selects the agents' pods in the operator's namespace.
inline constexpr std::string_view kAgentPodSelector = "app.kubernetes.io/component=agent";

/// Whether a node can hold addresses.
struct Ability {
  /// `Unknown` while the node has no agent yet, or its agent is starting or being replaced.
  enum class Answer { Yes, Unknown, No };

  Answer answer = Answer::Yes;
  /// Unless `Yes`: such as `its agent's pod is in CrashLoopBackOff`.
  std::string why;
};

/// The agents' reports and pods, by node. An agent that is killed leaves its last report behind, so only its
/// pod tells whether the report still holds.
class Agents {
 public:
  /// Each returns the node, or nothing for an object that is no agent's.
  std::string note(const informer::Change<Report>& change);
  std::string note(const informer::Change<pods::Pod>& change);

  /// Null if there is none.
  [[nodiscard]] const Report* last_report(std::string_view node) const;
  /// The same, but null too if the agent that wrote it does not run.
  [[nodiscard]] const Report* report(std::string_view node) const;
  [[nodiscard]] const GroupReport* report(std::string_view node, std::string_view group) const;
  /// Whether the node has a report, and an agent that runs or will run again.
  [[nodiscard]] bool is_present(std::string_view node) const;
  /// As far as the agent's pod tells.
  [[nodiscard]] Ability ability(std::string_view node) const;

 private:
  struct Agent {
    std::shared_ptr<const Report> report;
    std::vector<pods::PodPtr> pods;
  };

  [[nodiscard]] const Agent& on(std::string_view node) const;
  void prune(const std::string& node);

  std::map<std::string, Agent, std::less<>> by_node_;
  /// Until a pod is seen, the agents are taken to run outside of any, and their reports are believed.
  bool run_in_pods_ = false;
};

}  // namespace lbo::addresses
