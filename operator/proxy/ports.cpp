#include "operator/proxy/ports.hpp"

#include <format>

#include "operator/api/field.hpp"

namespace lbo::proxy {

bool Port::collides_with(const Port& other) const {
  return number == other.number && protocol == other.protocol &&
         (host_ip.empty() || other.host_ip.empty() || host_ip == other.host_ip);
}

std::string Port::to_string() const {
  return std::format("{}/{}", number, protocol);
}

bool is_wildcard(std::string_view address) {
  return address.empty() || address == "0.0.0.0" || address == "::";
}

DeclaredPorts declared_ports(const boost::json::object& pod_spec) {
  // The API server has the last word on a wrong port.
  std::vector<std::string> ignored;
  const boost::json::value json = pod_spec;
  const boost::json::value* const host_network = pod_spec.if_contains("hostNetwork");
  DeclaredPorts declared{.host_network = host_network != nullptr && *host_network == true};

  for (const api::Field& container : api::Field(&json, "spec", ignored)["containers"].items()) {
    for (const api::Field& port : container["ports"].items()) {
      const auto inner = port["containerPort"].integer(1, 65535);
      const auto outer = declared.host_network ? inner : port["hostPort"].integer(1, 65535);
      const std::string protocol = port["protocol"].text("TCP");
      const std::string address = port["hostIP"].text();
      if (inner) declared.of_containers.insert({static_cast<int>(*inner), protocol});
      if (outer) {
        declared.of_host.insert({static_cast<int>(*outer), protocol, is_wildcard(address) ? "" : address});
      }
    }
  }
  return declared;
}

}  // namespace lbo::proxy
