#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "informer/object.hpp"
#include "operator/addresses/api/orders.hpp"

/// What an agent tells the operator: annotations on a Lease of its own, written only when they change.
namespace lbo::addresses {

inline constexpr kube::Resource kReports{"coordination.k8s.io/v1", "leases", "Lease", true};
/// The key of both an annotation and a label. The chart's admission policy has the prefix too.
inline constexpr std::string_view kReportKey = "loadbalance.caicloud.io/agent-report";
inline constexpr std::string_view kReportPrefix = "lb-operator-agent.";
/// A group's report lists no more faults than this.
inline constexpr std::size_t kMostFaults = 256;

/// Why an agent cannot hold an address.
enum class Problem {
  None,
  NotAllowed,
  /// It is on one of the node's interfaces.
  OwnAddress,
  NoInterface,
  LinkDown,
  KernelRefused,
  /// Another host answers for it.
  InUse,
  /// It is not on the segment of the rest of its group, and needs a group of its own.
  OtherSegment,
  /// kube-proxy's IPVS mode has every node answer ARP for it.
  NoStrictArp,
  /// The node has no BGP session.
  NoSession,
};

/// Why a node took a group over.
enum class MoveReason {
  /// Nobody held it.
  Start,
  /// The holder's adverts stopped: its host or its agent died.
  HolderSilent,
  /// The holder sends, but receives nothing.
  HolderDeaf,
  /// The holder's proxy fails its check.
  ProxyDown,
  /// The holder's proxy is unready or being replaced.
  ProxyUnready,
  /// The holder is leaving the pool, or its agent is stopping.
  HolderLeaving,
  HolderResigned,
  Rebalance,
};

[[nodiscard]] std::string_view name_of(MoveReason reason);

/// One address that is withheld, while the rest of its group is served.
struct AddressFault {
  Ip address;
  Problem problem = Problem::None;
  /// Names the cause and the remedy.
  std::string detail;

  friend bool operator==(const AddressFault&, const AddressFault&) = default;
};

/// Something that is lost or at risk, though the addresses answer.
struct Warning {
  /// `ConnectionsNotKept`, `NotSpread`, `TunnelBlocked` or `ReturnPath`.
  std::string reason;
  /// Names the cause and the remedy.
  std::string detail;

  friend bool operator==(const Warning&, const Warning&) = default;
};

struct GroupReport {
  /// The group's id.
  std::string group;
  /// The node's own address and MAC on the interface that it chose.
  std::optional<Ip> address;
  std::optional<Mac> mac;
  /// It announces the addresses, by ARP and ND or by BGP, apart from those in `faults`.
  bool holds = false;
  MoveReason reason = MoveReason::Start;
  /// Its proxy passes the check, or it has none to pass.
  bool serves = false;
  /// It serves, is `Serving`, is not stopping, and could take the group over.
  bool fit = false;
  /// It takes no new connections, and still carries some.
  bool draining = false;
  /// A `Released` peer's `released_in`, once it has finished.
  std::int64_t drained_in = 0;
  /// The peer that has kept answering for the addresses, though no advert says so.
  std::optional<Mac> answered_by;
  /// The node that took its place among the holders, though this one goes on holding.
  std::string rival;
  /// The peers whose hosts do not answer.
  std::vector<std::string> unreachable;
  /// Why it takes no part in the group at all.
  Problem problem = Problem::None;
  std::string detail;
  std::vector<AddressFault> faults;
  std::vector<Warning> warnings;
  /// It is from an agent of release 0.1, which elects each address apart and reports it as a group of one.
  bool by_address = false;

  friend bool operator==(const GroupReport&, const GroupReport&) = default;
};

/// A BGP session, in BIRD's words.
struct Session {
  /// The BGPNeighbor's name.
  std::string neighbor;
  std::string state;
  /// Empty with no BFD.
  std::string bfd;
  std::int64_t prefixes = 0;
  std::string last_error;

  [[nodiscard]] bool established() const { return state == "Established"; }
  friend bool operator==(const Session&, const Session&) = default;
};

struct NodeReport {
  /// One for each group in which the node is a peer.
  std::vector<GroupReport> groups;
  /// Those of the node's Ethernet interfaces that overlap the allowed ranges. A group must not span two.
  std::vector<net::Cidr> subnets;
  std::vector<Session> sessions;

  [[nodiscard]] const GroupReport* find(std::string_view group) const;
  friend bool operator==(const NodeReport&, const NodeReport&) = default;
};

/// The Lease.
struct Report : informer::Object, NodeReport {
  static Report decode(kube::JsonValue json);
  /// The whole Lease, to apply.
  [[nodiscard]] std::string to_lease() const;

  [[nodiscard]] const NodeReport& content() const { return *this; }
};

[[nodiscard]] inline std::string report_name(std::string_view node) {
  return std::string(kReportPrefix).append(node);
}

}  // namespace lbo::addresses
