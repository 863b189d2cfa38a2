#include "operator/proxy/report.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "operator/api/text.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/provider_crds.hpp"
#include "operator/proxy/render.hpp"

namespace lbo::proxy {

namespace {

/// Keeps the status far below etcd's limit on one object. `lb-operator pods` lists them all.
constexpr std::size_t kMaxPodStatuses = 1000;
constexpr std::size_t kMaxDeniedNamed = 20;

api::Verdict not_ready(std::string reason, std::string message) {
  return {false, std::move(reason), std::move(message)};
}

std::vector<std::string> port_conflicts(const api::LoadBalancer& balancer, const ProxyState& state) {
  std::vector<std::string> conflicts;
  for (const Neighbour& neighbour : state.neighbours) {
    std::vector<std::string> ports;
    for (const Port& port : state.host_ports) {
      const auto collides = [&](const Port& other) { return port.collides_with(other); };
      if (std::ranges::any_of(neighbour.host_ports, collides)) ports.push_back(port.to_string());
    }
    if (ports.empty()) continue;
    conflicts.push_back(std::format("{} and {} both want host port {} on {}", balancer.key(), neighbour.key,
                                    api::sample_of(ports), api::sample_of(neighbour.shared_nodes)));
  }
  return conflicts;
}

/// What keeps Traefik from doing all that its options ask for, though its pods may run.
std::optional<api::Verdict> unmet_need(const api::LoadBalancer& balancer, const ProxyState& state) {
  for (const desired::Unavailable& object : state.shortfall.unavailable) {
    if (object.target.resource != kGatewayClasses) continue;
    if (!object.kind_is_missing) return not_ready("ApplyFailed", object.message);
    return not_ready(
        "GatewayAPIMissing",
        "the Gateway API's CRDs are not installed, so there is no GatewayClass and only Ingresses "
        "are served; install v1.5 or later, or remove spec.proxy.gatewayAPI");
  }
  if (!state.missing_crds.empty()) return verdict_on_crds(state.missing_crds);
  if (!state.denied.empty()) {
    return not_ready(
        "AccessDenied",
        std::format(
            "ServiceAccount {}/{} may not list and watch {}, so Traefik cannot load its routes; grant "
            "that, or set spec.proxy.serviceAccountName to an account that may, such as the one that "
            "the chart makes with traefik.serviceAccount.create=true",
            balancer.ns, state.account, api::sample_of(state.denied, ", ", kMaxDeniedNamed)));
  }
  if (!state.missing_backends.empty()) {
    return not_ready("BackendMissing", api::sample_of(state.missing_backends, "; ") +
                                           "; create the Service, or correct the entry");
  }
  if (state.needs.unmet.empty()) return std::nullopt;
  return not_ready("UnmetRequirement", api::sample_of(state.needs.unmet, "; "));
}

/// What is worth knowing, whatever the verdict.
std::vector<std::string> notes_on(const api::LoadBalancer& balancer, const ProxyState& state) {
  std::vector<std::string> notes = state.needs.notes;
  const auto& unavailable = state.shortfall.unavailable;
  const auto refused = std::ranges::find_if(
      unavailable, [](const desired::Unavailable& one) { return one.target.resource != kGatewayClasses; });
  const auto is_loading = [](const pods::PodPtr& pod) { return runs_unready(*pod); };
  if (state.needs.probes_canary && refused != unavailable.end()) {
    notes.push_back("readiness shows only that the port is open, because the canary is refused: " +
                    refused->message);
  } else if (state.needs.probes_canary && state.denied.empty() &&
             std::ranges::any_of(state.current.pods, is_loading)) {
    notes.emplace_back(
        "a running pod is not ready until Traefik has loaded its Ingresses; its log says why not");
  }
  if (state.shortfall.kept_old_objects && state.shortfall.pending.empty()) {
    notes.emplace_back("the earlier objects are left as they are");
  }
  if (!state.other_classes.empty()) {
    notes.push_back(std::format(
        "IngressClass {} belongs to another Traefik, which serves this load balancer's Ingresses too unless "
        "its providers.kubernetesIngress.ingressClass names its own class",
        api::sample_of(state.other_classes)));
  }
  if (balancer.proxy && balancer.proxy->has_port_ranges) {
    notes.emplace_back("spec.proxy.portRanges is stored but not acted on");
  }
  return notes;
}

/// What is wrong before any pod is looked at.
std::optional<api::Verdict> blocking_fault(const api::LoadBalancer& balancer, const ProxyState& state) {
  const desired::Shortfall& shortfall = state.shortfall;
  if (state.frozen) {
    return not_ready("Frozen", "the proxy is left as it is; see the condition NodesReady");
  }
  if (state.invalid) return not_ready("InvalidSpec", *state.invalid);
  if (!shortfall.failed.empty() || !shortfall.foreign.empty()) {
    std::vector<std::string> all = shortfall.failed;
    for (const std::string& text : shortfall.foreign) {
      all.push_back(text + "; delete it, or rename the LoadBalancer");
    }
    return not_ready(shortfall.failed.empty() ? "OwnedByOther" : "ApplyFailed", api::sample_of(all, "; "));
  }
  if (!runs_proxy(balancer)) {
    const std::string_view effect =
        state.workload.uid.empty() ? "no proxy is run" : "the earlier proxy is left as it is";
    return not_ready(
        "NotSupported",
        std::format("there is no preset for {}, so {}; set spec.proxy.template, or use type traefik",
                    balancer.proxy->type, effect));
  }
  if (state.missing_account) {
    return not_ready(
        "ServiceAccountMissing",
        std::format("ServiceAccount {}/{} does not exist; create it, or change spec.proxy.serviceAccountName",
                    balancer.ns, *state.missing_account));
  }
  if (const auto conflicts = port_conflicts(balancer, state); !conflicts.empty()) {
    return not_ready("PortConflict",
                     api::sample_of(conflicts, "; ", 3) + "; change the ports or the nodes of one");
  }
  if (!state.repelling_nodes.empty()) {
    return not_ready("TaintNotTolerated", std::format("a taint keeps the pod off {}; tolerate it in "
                                                      "spec.proxy.template or with --additional-tolerations",
                                                      api::sample_of(state.repelling_nodes)));
  }
  if (auto unmet = unmet_need(balancer, state)) return unmet;
  if (!shortfall.pending.empty()) return api::Verdict::progressing(api::sample_of(shortfall.pending, "; "));
  return std::nullopt;
}

api::Verdict verdict_on_pods(const api::LoadBalancer& balancer, const ProxyState& state) {
  const pods::Workload& workload = state.workload;
  const pods::CurrentPods& current = state.current;
  if (workload.uid.empty()) {
    return api::Verdict::progressing(
        std::format("{} {} is being created", workload.resource.kind, workload.name));
  }
  const std::string count = std::format("{} of {} ready", current.ready, api::counted(current.wanted, "pod"));
  if (!current.awaited.empty()) {
    const std::string hint = current.in_trouble ? "status.proxyStatus.podStatuses"
                                                : std::format("the Events of {} {} if this lasts",
                                                              workload.resource.kind, workload.name);
    std::string message = std::format("{}: {}; see {}", count, api::sample_of(current.awaited), hint);
    return current.in_trouble ? not_ready("PodsNotReady", std::move(message))
                              : api::Verdict::progressing(std::move(message));
  }
  if (current.wanted > 0) return {true, "PodsReady", count};
  if (workload.is_daemon_set() && !(balancer.nodes.is_pool() && balancer.nodes.replicas == 0)) {
    return api::Verdict::progressing("no node has the load balancer's label yet");
  }
  return {true, "ScaledToZero", "no pod is wanted"};
}

boost::json::object pod_status_json(const pods::Pod& pod) {
  const pods::PodState& state = pod.state;
  boost::json::object status{{"name", pod.name},
                             {"ready", state.ready},
                             {"restartCount", state.restarts},
                             {"readyContainers", state.ready_containers},
                             {"totalContainers", state.total_containers}};
  if (!pod.node.empty()) status["nodeName"] = pod.node;
  if (!state.phase.empty()) status["phase"] = state.phase.view();
  if (!state.reason.empty()) status["reason"] = state.reason.view();
  if (!state.message.empty()) status["message"] = state.message;
  return status;
}

boost::json::object proxy_status_json(const api::LoadBalancer& balancer, const pods::CurrentPods& current) {
  // Signed, as they are read back.
  boost::json::object status{{"replicas", static_cast<std::int64_t>(current.wanted)},
                             {"totalReplicas", std::ssize(current.pods)},
                             {"readyReplicas", static_cast<std::int64_t>(current.ready)},
                             {"configMap", workload_name(balancer)}};
  if (balancer.proxy && balancer.proxy->type == kTraefik) {
    status["ingressClass"] = ingress_class_name(balancer);
  }
  boost::json::array statuses;
  for (const pods::PodPtr& pod : current.pods | std::views::take(kMaxPodStatuses)) {
    statuses.push_back(pod_status_json(*pod));
  }
  if (!statuses.empty()) status["podStatuses"] = std::move(statuses);
  return status;
}

}  // namespace

bool runs_unready(const pods::Pod& pod) {
  return !pod.deleting && pod.state.phase.view() == "Running" && !pod.state.ready && !pod.state.in_trouble();
}

ProxyReport make_report(const api::LoadBalancer& balancer, const ProxyState& state) {
  const bool left_running = (state.frozen || state.invalid || (balancer.proxy && !runs_proxy(balancer))) &&
                            !state.workload.uid.empty();
  if (!balancer.proxy && !left_running) return {.ready = {true, "NoProxyRequested", "spec.proxy is not set"}};

  const std::optional<api::Verdict> blocked = blocking_fault(balancer, state);
  ProxyReport report{.ready = blocked ? *blocked : verdict_on_pods(balancer, state)};
  for (const std::string& note : notes_on(balancer, state)) report.ready.message += "; " + note;
  if (left_running || (runs_proxy(balancer) && !state.frozen && !state.invalid)) {
    report.status = proxy_status_json(balancer, state.current);
    report.accessible = state.current.ready > 0;
    report.wanted_pods = state.current.wanted;
    report.ready_pods = state.current.ready;
  }
  return report;
}

}  // namespace lbo::proxy
