#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/api/custom_object.hpp"
#include "operator/api/node_choice.hpp"

namespace lbo::api {

struct DedicatedNodes : NodeChoice {
  /// The size of a pool with a selector; with no choice of nodes, the size of the proxy's Deployment.
  std::optional<std::size_t> replicas;
  std::string spread_by = "topology.kubernetes.io/zone";
  std::chrono::nanoseconds failover_after = std::chrono::seconds(30);
  /// Empty for no taint.
  std::string taint_effect;

  [[nodiscard]] bool is_pool() const { return selector && replicas; }
  friend bool operator==(const DedicatedNodes&, const DedicatedNodes&) = default;
};

struct ProxySpec {
  /// traefik, custom, or one with no preset: nginx, haproxy, kong.
  std::string type;
  std::string image;
  std::map<std::string, std::string> config;
  boost::json::object resources;
  int http_port = 80;
  int https_port = 443;
  std::string service_account;
  /// Known to be an object; what it holds is not checked.
  boost::json::object pod_template;
  bool has_port_ranges = false;

  friend bool operator==(const ProxySpec&, const ProxySpec&) = default;
};

struct ExternalProvider {
  std::string vip;
  std::vector<std::string> vips;
};

struct LoadBalancer : CustomObject {
  DedicatedNodes nodes;
  std::optional<ProxySpec> proxy;
  std::optional<ExternalProvider> external;
  /// The providers that are stored but not run.
  std::vector<std::string> other_providers;
  /// Has the annotation that stops updates to its workload.
  bool is_static = false;

  static LoadBalancer decode(kube::JsonValue json);

  /// `<namespace>.<name>`, shortened to fit a label.
  [[nodiscard]] std::string mark() const;
  /// The key of the label on its nodes.
  [[nodiscard]] std::string node_label() const { return std::string(kReservedPrefix) + mark(); }
};

/// The value of `--allowed-namespaces`.
struct AllowedNamespaces {
  /// Empty allows all.
  std::vector<std::string> names;

  [[nodiscard]] bool allows(std::string_view ns) const;
};

}  // namespace lbo::api
