#include "operator/pods/current_pods.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "operator/api/text.hpp"

namespace lbo::pods {

namespace {

bool is_pod_of(const Workload& workload, const Pod& pod) {
  if (workload.uid.empty() || pod.ns != workload.ns) return false;
  if (workload.is_daemon_set()) return pod.controller && pod.controller->uid.view() == workload.uid;
  // A Deployment names each ReplicaSet after itself and the template's hash, which saves a cache of them.
  return pod.controlled_by(api::kReplicaSets) &&
         pod.controller->name.view() ==
             std::format("{}-{}", workload.name, pod.labels.find("pod-template-hash").value_or(""));
}

bool is_outdated(const Workload& workload, const Pod& pod) {
  return !pod.revision.empty() && pod.revision.view() != workload.revision;
}

std::string awaited_text(const Pod& pod) {
  const PodState& state = pod.state;
  std::string_view why = state.reason.view();
  if (why.empty()) why = state.phase.view() == "Running" ? "not ready" : state.phase.view();
  if (state.ready) why = "not updated yet";
  return std::format("{}{}{} ({})", pod.name, pod.node.empty() ? "" : " on ", pod.node, why);
}

void add_missing(const Workload& workload, const informer::KeySet& pool, CurrentPods& current) {
  if (workload.is_daemon_set()) {
    const auto node_of = [](const PodPtr& pod) -> const std::string& { return pod->node; };
    for (const std::string& node : pool) {
      if (std::ranges::binary_search(current.pods, node, {}, node_of)) continue;
      current.bare_nodes.push_back(node);
      current.awaited.push_back("no pod on " + node);
    }
    return;
  }
  const std::size_t alive =
      std::ranges::count_if(current.pods, [](const PodPtr& pod) { return !pod->state.finished(); });
  if (alive < current.wanted) {
    current.awaited.push_back(api::counted(current.wanted - alive, "pod") + " not created");
  }
}

}  // namespace

CurrentPods current_pods(const Workload& workload, std::vector<PodPtr> candidates,
                         const informer::KeySet& pool) {
  std::erase_if(candidates, [&](const PodPtr& pod) {
    return pod->deleting || !is_pod_of(workload, *pod) ||
           (pod->needs_pool && !pod->node.empty() && !pool.contains(pod->node));
  });
  std::ranges::sort(candidates, {}, [](const PodPtr& pod) { return std::tie(pod->node, pod->name); });

  CurrentPods current{.pods = std::move(candidates),
                      .wanted = workload.is_daemon_set() ? pool.size() : workload.replicas};
  for (const PodPtr& pod : current.pods) {
    if (pod->state.ready) ++current.ready;
    // A ReplicaSet replaces an evicted pod, but leaves it lying about.
    if (pod->state.finished() && !workload.is_daemon_set()) continue;
    if (!pod->state.ready || is_outdated(workload, *pod)) current.awaited.push_back(awaited_text(*pod));
    current.in_trouble = current.in_trouble || pod->state.in_trouble();
  }
  add_missing(workload, pool, current);
  return current;
}

}  // namespace lbo::pods
