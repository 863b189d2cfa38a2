#include "operator/proxy/observer.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "operator/proxy/frozen.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/workload.hpp"

namespace lbo::proxy {

Observer::Observer(ProxyCaches caches, ProxyOptions options)
    : caches_(std::move(caches)),
      options_(std::move(options)),
      requirements_(options_.additional_tolerations) {}

std::vector<std::string> Observer::marks_on(const api::Node& node) {
  std::vector<std::string> marks;
  for (const auto& [key, value] : node.labels) {
    if (const auto mark = api::mark_in(key.view()); !mark.empty()) marks.emplace_back(mark);
  }
  return marks;
}

std::vector<std::string> Observer::host_ports_of(const api::LoadBalancer& balancer) const {
  std::vector<std::string> ports;
  for (const Port& port : requirements_.of(balancer).host_ports) ports.push_back(port.to_string());
  return ports;
}

bool Observer::is_left_alone(const api::LoadBalancer& balancer) const {
  return is_frozen(balancer, allowed()) || requirements_.of(balancer).invalid ||
         (balancer.proxy && !runs_proxy(balancer));
}

std::optional<Rendering> Observer::rendering(const api::LoadBalancer& balancer) const {
  if (is_left_alone(balancer)) return std::nullopt;
  return render(balancer, options_.additional_tolerations).value();
}

std::vector<desired::Object> Observer::objects(const api::LoadBalancer& balancer, Rendering rendering,
                                               bool lacks_rights) const {
  // Without the canary a pod that routes nothing would be ready, and the rollout would go on to the last one.
  const bool would_stop_serving =
      lacks_rights && !rendering.needs.probes_canary && current_pods(balancer).ready > 0;
  const pods::Workload live = workload(balancer);
  if (balancer.proxy && (balancer.is_static || would_stop_serving) && !live.uid.empty()) {
    const bool has_service = caches_.object({kServices, balancer.ns, service_name(balancer)}) != nullptr;
    hold_workload(balancer, live.resource, has_service, rendering.objects);
  }
  if (!balancer.proxy || balancer.proxy->type != kTraefik) hold_traefik_objects(balancer, rendering.objects);
  return std::move(rendering.objects);
}

/// Traefik drops a class's routes as soon as the class is gone, so its objects outlast its last pod.
void Observer::hold_traefik_objects(const api::LoadBalancer& balancer,
                                    std::vector<desired::Object>& objects) const {
  const auto takes_requests = [](const pods::PodPtr& pod) {
    return pod->labels.find(api::kProxyLabel) == kTraefik && !pod->state.finished() &&
           (pod->state.ready || pod->deleting);
  };
  if (std::ranges::none_of(pods_of(balancer), takes_requests)) return;
  for (const kube::Target& target : {kube::Target{api::kConfigMaps, balancer.ns, routes_name(balancer)},
                                     kube::Target{kIngressClasses, "", ingress_class_name(balancer)},
                                     kube::Target{kGatewayClasses, "", ingress_class_name(balancer)},
                                     kube::Target{kServices, balancer.ns, canary_name(balancer)},
                                     kube::Target{kIngresses, balancer.ns, canary_name(balancer)}}) {
    if (caches_.object(target)) objects.push_back({.target = target, .held = true});
  }
}

bool Observer::has_outgoing_daemon_set(const api::LoadBalancer& balancer) const {
  if (!balancer.proxy || !balancer.nodes.empty() || balancer.is_static || is_frozen(balancer, allowed()))
    return false;
  const auto live = caches_.object({api::kDaemonSets, balancer.ns, workload_name(balancer)});
  return live && !live->deleting && desired::belongs_to({api::kLoadBalancers, balancer}, *live);
}

pods::Workload Observer::workload(const api::LoadBalancer& balancer) const {
  const std::string name = workload_name(balancer);
  return workload_of(balancer, is_left_alone(balancer),
                     caches_.object({api::kDaemonSets, balancer.ns, name}).get(),
                     caches_.object({api::kDeployments, balancer.ns, name}).get());
}

Health Observer::health(const api::LoadBalancer& balancer) const {
  const bool frozen = is_frozen(balancer, allowed());
  if (!frozen && !balancer.proxy) return {};
  const pods::Workload live = workload(balancer);
  if (!live.is_daemon_set() || ((frozen || !runs_proxy(balancer)) && live.uid.empty())) return {};
  return {.on_members = true,
          .can_start = !live.uid.empty(),
          .by_node = health_by_node(balancer, pods_of(balancer))};
}

std::vector<pods::PodPtr> Observer::pods_of(const api::LoadBalancer& balancer) const {
  std::vector<pods::PodPtr> candidates;
  for (const std::string& key : caches_.pods.keys_by(kByMark, balancer.mark())) {
    candidates.push_back(caches_.pods.find(key));
  }
  return candidates;
}

pods::CurrentPods Observer::current_pods(const api::LoadBalancer& balancer) const {
  return pods::current_pods(workload(balancer), pods_of(balancer), pool(balancer));
}

ProxyState Observer::state(const api::LoadBalancer& balancer) const {
  ProxyState state{.frozen = is_frozen(balancer, allowed())};
  if (!state.frozen && !balancer.proxy) return state;
  state.workload = workload(balancer);
  const bool runs_nothing_new = state.frozen || !runs_proxy(balancer);
  if (runs_nothing_new && state.workload.uid.empty()) return state;
  state.current = current_pods(balancer);
  if (runs_nothing_new) return state;

  const Requirements& requirements = requirements_.of(balancer);
  state.invalid = requirements.invalid;
  if (state.invalid) return state;
  state.host_ports = requirements.host_ports;
  if (!state.host_ports.empty()) state.neighbours = neighbours(balancer);
  for (const std::string& name : state.current.bare_nodes) {
    const std::vector<api::Taint>& taints = caches_.nodes.find(name)->taints;
    const auto taint = std::ranges::find_if(
        taints, [&](const api::Taint& one) { return requirements.scheduling.repelled_by(one); });
    if (taint != taints.end())
      state.repelling_nodes.push_back(std::format("{} ({})", name, taint->to_string()));
  }
  return state;
}

pods::PodContext Observer::context(const pods::Pod& pod) const {
  pods::PodContext context{.node_in_pool = caches_.nodes.keys_by(kByMark, pod.mark()).contains(pod.node)};
  const BalancerPtr balancer = balancer_of(pod);
  if (balancer) {
    context.load_balancer_uid = balancer->uid;
    context.frozen = is_frozen(*balancer, allowed());
  }
  if (!pod.controlled_by(api::kDaemonSets)) return context;
  const auto daemon_set = caches_.object({api::kDaemonSets, pod.ns, pod.controller->name.str()});
  context.daemon_set_exists = daemon_set && daemon_set->uid == pod.controller->uid.view();
  context.daemon_set_follows_pool =
      context.daemon_set_exists && balancer && !balancer->is_static && daemon_set->owner == balancer->key();
  return context;
}

BalancerPtr Observer::balancer_of(const pods::Pod& pod) const {
  BalancerPtr balancer = balancer_marked(pod.mark());
  return balancer && balancer->ns == pod.ns ? balancer : nullptr;
}

informer::KeySet Observer::affected_by(const informer::Change<api::LoadBalancer>& change) const {
  informer::KeySet keys;
  for (const api::LoadBalancer* balancer : {change.before.get(), change.after.get()}) {
    if (balancer == nullptr || !balancer->proxy) continue;
    for (const Neighbour& neighbour : neighbours(*balancer)) keys.insert(neighbour.key);
  }
  return keys;
}

/// Of a node, `state` reads only the load balancers' labels and the taints.
informer::KeySet Observer::affected_by(const informer::Change<api::Node>& change) const {
  const auto& [before, after] = change;
  informer::KeySet keys;
  const bool all = !before || !after || before->taints != after->taints;
  if (!all && !api::reserved_labels_differ(*before, *after)) return keys;
  for (const api::Node* node : {before.get(), after.get()}) {
    if (node == nullptr) continue;
    const api::Node* const other = node == before.get() ? after.get() : before.get();
    for_each_on(*node, [&](const api::LoadBalancer& balancer) {
      if (!balancer.proxy || (!all && other->labels.contains(balancer.node_label()))) return;
      keys.insert(balancer.key());
      if (all) return;
      // The load balancer has come to the node or left it, which matters to those that want the same ports.
      for_each_rival(balancer, *node, [&](const api::LoadBalancer& rival) { keys.insert(rival.key()); });
    });
  }
  return keys;
}

void Observer::for_each_on(const api::Node& node, const Visit& visit) const {
  for (const std::string& mark : marks_on(node)) {
    if (const BalancerPtr balancer = balancer_marked(mark)) visit(*balancer);
  }
}

/// Hundreds of proxies may share a node, and hundreds may want port 80, so the shorter list is the one
/// walked.
void Observer::for_each_rival(const api::LoadBalancer& balancer, const api::Node& node,
                              const Visit& visit) const {
  const Ports& ports = requirements_.of(balancer).host_ports;
  informer::KeySet found;
  for (const Port& port : ports) {
    const informer::KeySet& keys = caches_.balancers.keys_by(kByHostPort, port.to_string());
    const auto consider = [&](const api::LoadBalancer& other) {
      if (other.deleting || other.key() == balancer.key() || !keys.contains(other.key())) return;
      const auto collides = [&](const Port& theirs) { return port.collides_with(theirs); };
      if (!node.labels.contains(other.node_label()) ||
          std::ranges::none_of(requirements_.of(other).host_ports, collides)) {
        return;
      }
      if (found.insert(other.key()).second) visit(other);
    };
    if (keys.size() > node.labels.size()) {
      for_each_on(node, consider);
    } else {
      for (const std::string& key : keys) consider(*caches_.balancers.find(key));
    }
  }
}

BalancerPtr Observer::balancer_marked(std::string_view mark) const {
  const informer::KeySet& keys = caches_.balancers.keys_by(kByMark, mark);
  return keys.empty() ? nullptr : caches_.balancers.find(*keys.begin());
}

const informer::KeySet& Observer::pool(const api::LoadBalancer& balancer) const {
  return caches_.nodes.keys_by(kByMark, balancer.mark());
}

std::vector<Neighbour> Observer::neighbours(const api::LoadBalancer& balancer) const {
  std::map<std::string, Neighbour> by_key;
  for (const std::string& name : pool(balancer)) {
    for_each_rival(balancer, *caches_.nodes.find(name), [&](const api::LoadBalancer& rival) {
      const auto [entry, is_new] = by_key.try_emplace(rival.key());
      if (is_new) entry->second = {.key = rival.key(), .host_ports = requirements_.of(rival).host_ports};
      entry->second.shared_nodes.push_back(name);
    });
  }
  return {std::from_range, by_key | std::views::values | std::views::as_rvalue};
}

}  // namespace lbo::proxy
