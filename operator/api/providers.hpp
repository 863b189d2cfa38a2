#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "informer/kube/selector.hpp"
#include "operator/api/field.hpp"
#include "operator/net/ip.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::api {

struct ExternalProvider {
  std::string vip;
  std::vector<std::string> vips;
};

/// How the network learns of an address.
enum class Announce { Layer2, Bgp, None };

/// As the spec has it.
[[nodiscard]] std::string_view name_of(Announce announce);
[[nodiscard]] Announce read_announce(const Field& field);

/// A port that answers on `vips`.
struct FloatingPort {
  int port = 0;
  int target_port = 0;
  std::string protocol = "TCP";
};

/// Which Services of type LoadBalancer are served, and from which addresses.
struct ServicePool {
  std::vector<net::Range> addresses;
  /// It also serves Services that have no `loadBalancerClass`.
  bool is_default = false;
  bool auto_assign = true;
  kube::Selector namespace_selector;
  kube::Selector selector;
};

struct FloatingProvider {
  /// As the user wrote them. One that is no address is refused when the others are granted.
  std::vector<std::string> vips;
  /// A name, `default` for the one with the default route, or empty for the one whose subnet holds the
  /// address.
  std::string interface;
  std::chrono::nanoseconds heartbeat = std::chrono::milliseconds(100);
  /// Empty for the proxy's traffic ports.
  std::vector<FloatingPort> ports;
  Announce announce = Announce::Layer2;
  bool active_active = false;
  std::vector<std::string> communities;
  std::optional<ServicePool> services;
};

/// Why a proxy may not bind a floating address, as the end of a sentence that begins with the proxy.
[[nodiscard]] std::string binds_vip(const net::Ip& vip, int port);

/// The older spelling of a floating address.
struct IpvsdrProvider {
  std::string vip;
  std::vector<std::string> vips;
  std::string interface;
  bool active_active = false;
  /// The settings that it has and the agent does not act on.
  std::vector<std::string> ignored;
};

/// `spec.providers`.
struct Providers {
  std::optional<ExternalProvider> external;
  std::optional<FloatingProvider> floating;
  std::optional<IpvsdrProvider> ipvsdr;
  /// The names of all but `external` and `floating`, which are stored but not run. An agent runs `ipvsdr`.
  std::vector<std::string> others;

  static Providers read(const Field& field);
};

}  // namespace lbo::api
