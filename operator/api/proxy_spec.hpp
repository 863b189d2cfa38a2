#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/api/field.hpp"

namespace lbo::api {

/// An item of `spec.proxy.ports`.
struct ForwardedPort {
  std::string name;
  int port = 0;
  std::string protocol = "TCP";
  /// In the LoadBalancer's namespace.
  std::string service;
  int service_port = 0;

  friend bool operator==(const ForwardedPort&, const ForwardedPort&) = default;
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
  /// How long a pod that is told to stop goes on accepting connections.
  std::chrono::nanoseconds drain_for = std::chrono::seconds(30);
  std::vector<ForwardedPort> ports;
  bool gateway_api = false;
  /// 0 for none.
  int metrics_port = 0;
  /// Its IngressClass is the cluster's default.
  bool default_class = false;
  /// The name of a TLS Secret in the LoadBalancer's namespace; empty for none.
  std::string default_certificate;

  friend bool operator==(const ProxySpec&, const ProxySpec&) = default;
};

/// Nothing if no proxy is asked for.
[[nodiscard]] std::optional<ProxySpec> read_proxy(const Field& field);

}  // namespace lbo::api
