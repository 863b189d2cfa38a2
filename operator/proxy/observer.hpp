#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "operator/pods/dangling.hpp"
#include "operator/proxy/health.hpp"
#include "operator/proxy/options.hpp"
#include "operator/proxy/render.hpp"
#include "operator/proxy/report.hpp"
#include "operator/proxy/requirements.hpp"

namespace lbo::proxy {

using BalancerPtr = std::shared_ptr<const api::LoadBalancer>;

/// The operator fills these from watches, and `plan` from lists.
struct ProxyCaches {
  const informer::Indexer<api::LoadBalancer>& balancers;
  const informer::Indexer<api::Node>& nodes;
  /// Those with our labels.
  const informer::Indexer<pods::Pod>& pods;
  /// Looks up an object with our labels. Null if there is none.
  std::function<std::shared_ptr<const desired::LiveObject>(const kube::Target&)> object;
};

/// Decides what a load balancer's proxy should be, and says how it is doing. It has no I/O and no clock, so
/// `plan` gets the operator's own answers from it.
class Observer {
 public:
  using Visit = std::function<void(const api::LoadBalancer&)>;

  Observer(ProxyCaches caches, ProxyOptions options);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  /// Takes the informers or the indexers behind the caches, before the first question.
  void add_indexes(auto& balancers, auto& nodes, auto& pods) const {
    balancers.add_index(kByMark, [](const api::LoadBalancer& one) { return std::vector{one.mark()}; });
    balancers.add_index(kByHostPort, [this](const api::LoadBalancer& one) { return host_ports_of(one); });
    nodes.add_index(kByMark, marks_on);
    pods.add_index(kByMark, [](const pods::Pod& pod) { return std::vector{std::string(pod.mark())}; });
  }
  void forget(const std::string& key) { requirements_.forget(key); }

  [[nodiscard]] const RequirementsCache& requirements() const { return requirements_; }
  [[nodiscard]] const api::AllowedNamespaces& allowed() const { return options_.allowed_namespaces; }

  /// What the spec renders to. Nothing if the objects are to stay as they are: the load balancer is frozen,
  /// or its proxy is invalid or of a type that we cannot run.
  [[nodiscard]] std::optional<Rendering> rendering(const api::LoadBalancer& balancer) const;
  /// The objects that the load balancer should have: the rendered ones, and the live ones that must stay.
  /// `lacks_rights` says that its ServiceAccount may not load the routes.
  [[nodiscard]] std::vector<desired::Object> objects(const api::LoadBalancer& balancer, Rendering rendering,
                                                     bool lacks_rights) const;
  /// Whether the spec asks for a Deployment while the DaemonSet is still there. Its nodes must keep their
  /// label until then, or its pods would go even if the Deployment is refused.
  [[nodiscard]] bool has_outgoing_daemon_set(const api::LoadBalancer& balancer) const;

  [[nodiscard]] pods::Workload workload(const api::LoadBalancer& balancer) const;
  /// All with its mark, the terminating ones included.
  [[nodiscard]] std::vector<pods::PodPtr> pods_of(const api::LoadBalancer& balancer) const;
  [[nodiscard]] pods::CurrentPods current_pods(const api::LoadBalancer& balancer) const;
  /// These two leave out what only a sync can find, such as a missing ServiceAccount.
  [[nodiscard]] Health health(const api::LoadBalancer& balancer) const;
  [[nodiscard]] ProxyState state(const api::LoadBalancer& balancer) const;
  [[nodiscard]] pods::PodContext context(const pods::Pod& pod) const;

  /// Null if there is none.
  [[nodiscard]] BalancerPtr balancer_of(const pods::Pod& pod) const;
  /// The keys of the load balancers whose `state` a change may alter.
  [[nodiscard]] informer::KeySet affected_by(const informer::Change<api::LoadBalancer>& change) const;
  [[nodiscard]] informer::KeySet affected_by(const informer::Change<api::Node>& change) const;

 private:
  /// Files load balancers, their nodes and their pods under the load balancer's mark.
  static constexpr const char* kByMark = "proxy-mark";
  /// Files load balancers under each host port of their proxies, whatever its address.
  static constexpr const char* kByHostPort = "proxy-host-port";

  [[nodiscard]] static std::vector<std::string> marks_on(const api::Node& node);
  [[nodiscard]] std::vector<std::string> host_ports_of(const api::LoadBalancer& balancer) const;
  [[nodiscard]] bool is_left_alone(const api::LoadBalancer& balancer) const;
  void hold_traefik_objects(const api::LoadBalancer& balancer, std::vector<desired::Object>& objects) const;

  /// Each load balancer whose label the node has.
  void for_each_on(const api::Node& node, const Visit& visit) const;
  /// Each other one on the node that wants one of its host ports.
  void for_each_rival(const api::LoadBalancer& balancer, const api::Node& node, const Visit& visit) const;
  /// Its rivals on all of its nodes, by key.
  [[nodiscard]] std::vector<Neighbour> neighbours(const api::LoadBalancer& balancer) const;
  [[nodiscard]] BalancerPtr balancer_marked(std::string_view mark) const;
  [[nodiscard]] const informer::KeySet& pool(const api::LoadBalancer& balancer) const;

  ProxyCaches caches_;
  ProxyOptions options_;
  RequirementsCache requirements_;
};

}  // namespace lbo::proxy
