#pragma once

#include <compare>
#include <set>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>

namespace lbo::proxy {

struct Port {
  int number = 0;
  std::string protocol = "TCP";
  /// Empty for all of a node's addresses.
  std::string host_ip;

  [[nodiscard]] bool collides_with(const Port& other) const;
  /// `80/TCP`.
  [[nodiscard]] std::string to_string() const;

  friend auto operator<=>(const Port&, const Port&) = default;
};

using Ports = std::set<Port>;

/// Whether a socket that is bound to the address listens on all of them.
[[nodiscard]] bool is_wildcard(std::string_view address);

struct DeclaredPorts {
  Ports of_containers;
  /// On the host network, every port; otherwise each `hostPort`.
  Ports of_host;
  bool host_network = false;
};

[[nodiscard]] DeclaredPorts declared_ports(const boost::json::object& pod_spec);

}  // namespace lbo::proxy
