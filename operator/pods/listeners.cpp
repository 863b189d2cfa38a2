#include "operator/pods/listeners.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "operator/api/field.hpp"

namespace lbo::pods {
namespace {

int port_in(const api::Field& field) {
  return static_cast<int>(field.integer(1, 65535).value_or(0));
}

std::optional<std::int64_t> seconds_in(const api::Field& field) {
  return field.integer(0, std::numeric_limits<int>::max());
}

/// A handler gives its port by number or by name. 0 if it gives none that the container has.
int probed_port(const api::Field& handler, std::span<const ContainerPort> ports) {
  const std::string name = handler["port"].text();
  if (name.empty()) return port_in(handler["port"]);
  const auto named = std::ranges::find(ports, kube::Symbol(name), &ContainerPort::name);
  return named == ports.end() ? 0 : named->number;
}

std::optional<NetworkProbe> read_network_probe(const api::Field& probe,
                                               std::span<const ContainerPort> ports) {
  for (const std::string_view kind : {"httpGet", "tcpSocket", "grpc"}) {
    const api::Field handler = probe[kind];
    NetworkProbe read{.host = kube::Symbol(handler["host"].text()), .port = probed_port(handler, ports)};
    if (read.port == 0) continue;
    if (kind != "httpGet") return read;
    read.scheme = kube::Symbol(handler["scheme"].text() == "HTTPS" ? "https" : "http");
    const std::string path = handler["path"].text();
    read.path = kube::Symbol(path.starts_with('/') ? path : "/" + path);
    for (const api::Field& header : handler["httpHeaders"].items()) {
      read.headers.emplace_back(header["name"].text(), header["value"].text());
    }
    return read;
  }
  return std::nullopt;
}

}  // namespace

Listeners Listeners::read(const boost::json::value& spec) {
  std::vector<std::string> ignored;
  const api::Field field(&spec, "", ignored);
  Listeners listeners{.host_network = field["hostNetwork"].flag(),
                      .grace_seconds = seconds_in(field["terminationGracePeriodSeconds"]).value_or(0)};
  bool first = true;
  for (const api::Field& container : field["containers"].items()) {
    listeners.add_container(container.object(), std::exchange(first, false));
  }
  return listeners;
}

void Listeners::add_container(const boost::json::value& container, bool first) {
  std::vector<std::string> ignored;
  const api::Field field(&container, "", ignored);
  std::vector<ContainerPort> own;
  for (const api::Field& item : field["ports"].items()) {
    ContainerPort port{.name = kube::Symbol(item["name"].text()),
                       .protocol = kube::Symbol(item["protocol"].text("TCP")),
                       .number = port_in(item["containerPort"]),
                       .host_port = port_in(item["hostPort"]),
                       .host_ip = net::Ip::parse(item["hostIP"].text()),
                       .sidecar = !first};
    if (port.host_ip && port.host_ip->is_unspecified()) port.host_ip.reset();
    if (port.number != 0) own.push_back(std::move(port));
  }
  for (const std::string_view probe : {"readinessProbe", "livenessProbe", "startupProbe"}) {
    for (const std::string_view kind : {"httpGet", "grpc"}) {
      const int number = probed_port(field[probe][kind], own);
      for (ContainerPort& port : own) {
        if (port.number == number && port.protocol.view() == "TCP") port.probed = true;
      }
    }
  }
  if (first) {
    readiness = read_network_probe(field["readinessProbe"], own);
    sleep_seconds = seconds_in(field["lifecycle"]["preStop"]["sleep"]["seconds"]);
  }
  ports.append_range(own);
}

}  // namespace lbo::pods
