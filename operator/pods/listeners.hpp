#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/value.hpp>

#include "informer/kube/symbol.hpp"
#include "operator/net/ip.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::pods {

struct ContainerPort {
  kube::Symbol name;
  kube::Symbol protocol;
  int number = 0;
  /// 0 for none.
  int host_port = 0;
  /// Absent for all of the node's addresses.
  std::optional<net::Ip> host_ip;
  /// It belongs to a container other than the first.
  bool sidecar = false;
  /// A probe of its container sends it HTTP or gRPC requests.
  bool probed = false;
};

/// A probe that goes over the network.
struct NetworkProbe {
  kube::Symbol host;
  int port = 0;
  /// `http` or `https`; empty for `tcpSocket` and `grpc`.
  kube::Symbol scheme;
  kube::Symbol path;
  std::vector<std::pair<std::string, std::string>> headers;
};

/// Where a pod takes connections, and for how long once it is deleted.
struct Listeners {
  bool host_network = false;
  std::vector<ContainerPort> ports;
  /// The first container's. Absent if it has none, or runs a command.
  std::optional<NetworkProbe> readiness;
  std::int64_t grace_seconds = 0;
  /// Of the first container's `preStop` hook, if that is a sleep.
  std::optional<std::int64_t> sleep_seconds;

  /// From a pod's `spec`.
  static Listeners read(const boost::json::value& spec);
  void add_container(const boost::json::value& container, bool first);

  /// A hook that is not a sleep may take the whole grace period.
  [[nodiscard]] std::chrono::seconds drain_for() const {
    return std::chrono::seconds(sleep_seconds.value_or(grace_seconds));
  }
};

}  // namespace lbo::pods
