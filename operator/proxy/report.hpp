#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/api/condition.hpp"
#include "operator/api/load_balancer.hpp"
#include "operator/api/node.hpp"
#include "operator/desired/desired_sets.hpp"
#include "operator/pods/current_pods.hpp"
#include "operator/proxy/ports.hpp"
#include "operator/proxy/preset.hpp"

namespace lbo::proxy {

/// Another load balancer that wants one of the same host ports on some of the same nodes.
struct Neighbour {
  std::string key;
  std::vector<std::string> shared_nodes;
  Ports host_ports;
};

/// All that a report is made from.
struct ProxyState {
  bool frozen = false;
  /// Why the spec cannot be rendered.
  std::optional<std::string> invalid;
  desired::Shortfall shortfall;
  std::optional<std::string> missing_account;
  Needs needs;
  /// The pods' account, and the rights that it was found to lack.
  std::string account;
  std::vector<std::string> denied;
  /// A line for each entry of `spec.proxy.ports` that leads nowhere.
  std::vector<std::string> missing_backends;
  /// The custom resources that Traefik's providers watch and the API server does not serve.
  std::vector<std::string> missing_crds;
  /// The IngressClasses of other Traefiks.
  std::vector<std::string> other_classes;

  pods::Workload workload;
  pods::CurrentPods current;
  Ports host_ports;
  std::vector<Neighbour> neighbours;
  /// `edge-1 (key=value:NoSchedule)`, for the nodes whose taints keep the pod away.
  std::vector<std::string> repelling_nodes;
};

struct ProxyReport {
  api::Verdict ready;
  /// `status.proxyStatus`, without nulls; empty for none.
  boost::json::object status;
  /// Whether any pod can take traffic.
  bool accessible = false;
  std::size_t wanted_pods = 0;
  std::size_t ready_pods = 0;
};

/// Whether the pod runs without any fault that its status shows, and yet is not ready.
[[nodiscard]] bool runs_unready(const pods::Pod& pod);

[[nodiscard]] ProxyReport make_report(const api::LoadBalancer& balancer, const ProxyState& state);

}  // namespace lbo::proxy
