#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "informer/object.hpp"
#include "informer/pager.hpp"
#include "operator/api/field.hpp"
#include "operator/net/ip.hpp"

/// What the operator tells the agents about BGP: one ConfigMap and one Secret in its own namespace.
namespace lbo::bgp {

inline constexpr std::string_view kPeeringsName = "lb-operator-bgp";
/// The chart lets agents read this Secret and no other.
inline constexpr std::string_view kPasswordsName = "lb-operator-bgp-passwords";
/// On both.
inline constexpr std::string_view kPeeringsLabel = "loadbalance.caicloud.io/bgp-orders";
inline constexpr kube::Resource kSecrets{"v1", "secrets", "Secret", true};

struct Bfd {
  std::chrono::nanoseconds interval = std::chrono::milliseconds(100);
  int multiplier = 3;

  friend bool operator==(const Bfd&, const Bfd&) = default;
};

/// The part of a BGPNeighbor's spec that describes a session.
struct SessionSettings {
  /// Absent for each node's default gateway.
  std::optional<net::Ip> address;
  int port = 179;
  /// Absent for any other AS than ours.
  std::optional<std::uint32_t> asn;
  std::uint32_t local_asn = 0;
  std::optional<net::Ip> source_address;
  std::chrono::nanoseconds hold_time = std::chrono::seconds(9);
  bool multihop = false;
  std::optional<Bfd> bfd;

  static SessionSettings read(const api::Field& spec);
  [[nodiscard]] boost::json::object to_json() const;

  friend bool operator==(const SessionSettings&, const SessionSettings&) = default;
};

/// A neighbor, and the nodes that peer with it.
struct Peering {
  std::string neighbor;
  SessionSettings settings;
  /// The Secret has it, under the neighbor's name.
  bool has_password = false;
  /// Sorted.
  std::vector<std::string> nodes;

  friend bool operator==(const Peering&, const Peering&) = default;
};

/// The ConfigMap.
struct StoredPeerings : informer::Object {
  /// The oldest neighbor comes first. One that cannot be read is left out.
  std::vector<Peering> peerings;

  static StoredPeerings decode(kube::JsonValue json);
  [[nodiscard]] static informer::Collection collection(const std::string& ns);
};

/// The ConfigMap's `data`.
[[nodiscard]] boost::json::object peerings_data(const std::vector<Peering>& peerings);

using SecretData = std::map<std::string, std::string>;

/// Any Secret, with its values decoded.
struct Secret : informer::Object {
  SecretData data;

  static Secret decode(kube::JsonValue json);
};

/// Why it cannot be a TCP-MD5 password, in words that do not show it.
[[nodiscard]] std::optional<std::string> password_problem(std::string_view password);

}  // namespace lbo::bgp
