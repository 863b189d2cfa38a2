#include "operator/addresses/proxy_targets.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include <boost/json/value.hpp>

#include "operator/proxy/render.hpp"
#include "operator/proxy/traefik_options.hpp"

namespace lbo::addresses {
namespace {

/// A port whose name has a word that begins with one of these serves the proxy's operators, not its clients.
constexpr std::array<std::string_view, 16> kInternalWords{
    "metric", "prom",  "export", "stat",  "health", "ping",    "read",      "live",
    "probe",  "admin", "debug",  "pprof", "monit",  "webhook", "telemetry", "traefik"};

bool has_internal_name(std::string_view name) {
  return std::ranges::any_of(std::views::split(name, '-'), [](const auto part) {
    const std::string_view word(part);
    const auto begins = [&](std::string_view start) { return word.starts_with(start); };
    return word != "static" && word != "read" && std::ranges::any_of(kInternalWords, begins);
  });
}

std::optional<pods::Listeners> rendered_listeners(const api::LoadBalancer& balancer) {
  const auto rendering = proxy::render(balancer, {});
  if (!rendering) return std::nullopt;
  for (const desired::Object& object : rendering->objects) {
    if (object.target.resource != api::kDaemonSets) continue;
    return pods::Listeners::read(object.body.at("spec").at("template").at("spec"));
  }
  return std::nullopt;
}

/// The port on the node, which is what a client would use.
int outer_port(const pods::ContainerPort& port, const pods::Listeners& pod) {
  return pod.host_network || port.host_port == 0 ? port.number : port.host_port;
}

/// Null if the pod declares none. A `hostPort` of that number comes before a container's port.
const pods::ContainerPort* declared_port(const pods::Listeners& pod, int number, std::string_view protocol) {
  const pods::ContainerPort* declared = nullptr;
  for (const pods::ContainerPort& one : pod.ports) {
    if (one.protocol.view() != protocol) continue;
    if (outer_port(one, pod) == number || (declared == nullptr && one.number == number)) declared = &one;
  }
  return declared;
}

/// Where the port is reached. Empty for the node's own address.
std::vector<Ip> hosts_of(const pods::ContainerPort* port, const pods::Listeners& pod,
                         const std::vector<Ip>& addresses) {
  if (!pod.host_network) return addresses;
  return port != nullptr && port->host_ip ? std::vector{*port->host_ip} : std::vector<Ip>();
}

}  // namespace

ProxyTargets::ProxyTargets(const api::LoadBalancer& balancer, const std::vector<pods::PodPtr>& pods)
    : balancer_(balancer), pods_(pods), rendered_(rendered_listeners(balancer)) {
  if (!balancer.proxy || balancer.proxy->type != "traefik") return;
  const proxy::TraefikOptions options(balancer);
  for (const std::string_view option : {"ping.entrypoint", "metrics.prometheus.entrypoint"}) {
    const std::string name(options.value(option, "traefik"));
    if (name == "web" || name == "websecure") continue;
    internal_names_.insert(name);
    if (const auto entry_point = options.entry_point(name)) internal_ports_.insert(entry_point->port.number);
  }
}

void ProxyTargets::describe(Member& member) const {
  if (const pods::Pod* const pod = pod_on(member.node)) {
    member.ports = targets(pod->listeners, pod->addresses, member.ports);
    member.check = check(pod->listeners, pod->addresses);
  } else if (!proxy::runs_proxy(balancer_)) {
    member.ports = targets({.host_network = true}, {}, {});
    member.check.reset();
  } else if (rendered_ && (member.ports.empty() || !member.check)) {
    member.ports = targets(*rendered_, {}, {});
    member.check = check(*rendered_, {});
  }
}

std::vector<std::string> ProxyTargets::undeclared_ports() const {
  std::vector<std::string> ports;
  const auto& floating = balancer_.providers.floating;
  if (!floating || !rendered_ || rendered_->ports.empty()) return ports;
  for (const api::FloatingPort& port : floating->ports) {
    if (declared_port(*rendered_, port.target_port, port.protocol) != nullptr) continue;
    ports.push_back(std::format("{}/{}", port.target_port, port.protocol));
  }
  return ports;
}

std::chrono::nanoseconds ProxyTargets::drain_for() const {
  std::chrono::seconds longest = rendered_ ? rendered_->drain_for() : std::chrono::seconds();
  for (const pods::PodPtr& pod : pods_) {
    // The server gives a pod a grace period even if its template has none.
    if (!rendered_ || pod->listeners.sleep_seconds) longest = std::max(longest, pod->listeners.drain_for());
  }
  return longest;
}

/// A pod that is terminating has the node's ports until it is gone.
const pods::Pod* ProxyTargets::pod_on(const std::string& node) const {
  const auto rank = [](const pods::Pod& pod) {
    return std::pair(pod.state.ready && !pod.deleting, pod.deleting);
  };
  const pods::Pod* best = nullptr;
  for (const pods::PodPtr& pod : pods_) {
    if (pod->node != node || pod->state.finished() || !pod->controlled_by(api::kDaemonSets)) continue;
    if (!pod->listeners.host_network && pod->addresses.empty()) continue;
    if (best == nullptr || rank(*best) < rank(*pod)) best = pod.get();
  }
  return best;
}

bool ProxyTargets::carries_traffic(const pods::ContainerPort& port, const pods::Listeners& pod) const {
  const std::string_view name = port.name.view();
  if (port.host_ip && !port.host_ip->is_global_unicast()) return false;
  if (!pod.host_network && port.host_port == 0 &&
      std::ranges::any_of(pod.ports, [](const pods::ContainerPort& one) { return one.host_port != 0; })) {
    return false;
  }
  if (const auto& proxy = balancer_.proxy) {
    if (port.number == proxy->http_port || port.number == proxy->https_port)
      return !port.sidecar || !has_internal_name(name);
    if (std::ranges::contains(proxy->ports, port.number, &api::ForwardedPort::port)) return true;
  }
  const bool is_tcp = port.protocol.view() == "TCP";
  if (has_internal_name(name) || internal_names_.contains(name) ||
      (is_tcp && internal_ports_.contains(port.number)))
    return false;
  if (port.sidecar) return !name.empty() && !port.probed;
  // A later port that answers a probe is a health port, unless its name says otherwise.
  return !port.probed || &port == pod.ports.data() || name.starts_with("http") || name.starts_with("web");
}

std::vector<api::FloatingPort> ProxyTargets::default_ports(const pods::Listeners& pod) const {
  if (pod.ports.empty()) {
    const api::ProxySpec proxy =
        proxy::runs_proxy(balancer_) ? balancer_.proxy.value_or(api::ProxySpec()) : api::ProxySpec();
    return {{proxy.http_port, proxy.http_port}, {proxy.https_port, proxy.https_port}};
  }
  std::vector<api::FloatingPort> ports;
  for (const pods::ContainerPort& port : pod.ports) {
    const int number = outer_port(port, pod);
    if (carries_traffic(port, pod)) ports.push_back({number, number, port.protocol.str()});
  }
  return ports;
}

/// A `hostPort` is not reached after the agent's own DNAT, so the target is the pod itself.
std::vector<PortTarget> ProxyTargets::targets(const pods::Listeners& pod, const std::vector<Ip>& addresses,
                                              const std::vector<PortTarget>& before) const {
  const auto& floating = balancer_.providers.floating;
  std::vector<PortTarget> targets;
  for (const api::FloatingPort& port :
       floating && !floating->ports.empty() ? floating->ports : default_ports(pod)) {
    const auto is_for_it = [&](const PortTarget& other) {
      return other.port == port.port && other.protocol == port.protocol;
    };
    if (std::ranges::any_of(targets, is_for_it)) continue;
    const pods::ContainerPort* declared = declared_port(pod, port.target_port, port.protocol);
    // One edit may move both the proxy's port and `targetPort`. A pod from before it listens where it did.
    if (const auto old = std::ranges::find_if(before, is_for_it);
        declared == nullptr && old != before.end() && rendered_ &&
        declared_port(*rendered_, port.target_port, port.protocol) != nullptr) {
      declared = declared_port(pod, old->target_port, port.protocol);
    }
    targets.push_back({port.port, port.protocol, declared != nullptr ? declared->number : port.target_port,
                       hosts_of(declared, pod, addresses)});
  }
  return targets;
}

/// An agent runs no command and speaks no gRPC. For those it connects, and leaves the rest to the pod's
/// readiness.
std::optional<ProxyCheck> ProxyTargets::check(const pods::Listeners& pod,
                                              const std::vector<Ip>& addresses) const {
  const auto first_host = [&](const pods::ContainerPort* port) {
    const std::vector<Ip> hosts = hosts_of(port, pod, addresses);
    return hosts.empty() ? std::nullopt : std::optional(hosts.front());
  };
  if (const auto& probe = pod.readiness) {
    const auto host = Ip::parse(probe->host.view() == "localhost" ? "127.0.0.1" : probe->host.view());
    if (host || probe->host.empty()) {
      return ProxyCheck{host ? host : first_host(nullptr), probe->port, probe->scheme.str(),
                        probe->path.str(), probe->headers};
    }
  }
  for (const pods::ContainerPort& port : pod.ports) {
    if (!port.sidecar && port.protocol.view() == "TCP") return ProxyCheck{first_host(&port), port.number};
  }
  return std::nullopt;
}

}  // namespace lbo::addresses
