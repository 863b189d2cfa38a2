#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operator/agent/core/group_rules.hpp"
#include "operator/agent/protocol/router.hpp"

namespace lbo::agent {

/// The longest that a former holder waits for its connections. The chart's grace period is just above it.
inline constexpr std::chrono::hours kLongestDrain{1};

/// What all the groups of a node depend on.
struct NodeFacts {
  /// The verdicts that have come in.
  std::map<addresses::ProxyCheck, bool> checks;
  bool has_session = false;
  /// What the kernel has. Null until it has answered, and after an error.
  std::shared_ptr<const KernelState> installed;
  KernelResult kernel;
  /// The agent has been told to stop, so any peer that serves should take over.
  bool stopping = false;
  /// The node is no member any more, whatever the orders still say.
  bool released = false;
  /// The agent is about to exit, and gives up everything.
  bool exiting = false;
};

/// One group on this node, from its orders until it has drained.
class Group {
 public:
  void configure(GroupConfig config);
  /// After any change to the configuration, the facts or a peer's status, and at least once a second.
  void update(const NodeFacts& facts, const PeerMonitor& monitor, Instant now, Effects& effects);

  /// Each says whether `update` is due.
  bool on_advert(const Channel& channel, const Advert& advert, Instant now, Effects& effects);
  bool on_claim(const Mac& mac, Instant now, Effects& effects);
  bool on_deadline(Instant now, Effects& effects);
  void on_traffic(Instant now);
  void on_connections(bool any, Instant now);
  /// The responder has finished its first probing of the group.
  void on_probed() { probed_ = true; }
  /// Whether the router has asked for the addresses to be announced again since the last call.
  bool take_announcement() { return std::exchange(announce_, false); }

  [[nodiscard]] Instant deadline() const;
  [[nodiscard]] const GroupConfig& config() const { return config_; }
  [[nodiscard]] const std::vector<PeerView>& peers() const { return peers_; }
  /// Absent if the node cannot attach to the addresses.
  [[nodiscard]] const std::optional<GroupRules>& rules() const { return rules_; }
  [[nodiscard]] Fitness fitness() const { return fitness_; }
  [[nodiscard]] bool awaits_check() const { return config_.check() && !serves_; }
  /// The node draws the clients' packets, by ARP and ND or by BGP.
  [[nodiscard]] bool announces() const { return announces_; }
  /// The routes are still announced, with the graceful-shutdown community.
  [[nodiscard]] bool withdrawing() const { return withdraw_at_.has_value(); }
  [[nodiscard]] bool holds() const { return announces_ && (probed_ || config_.orders->bgp); }
  [[nodiscard]] bool had_other_holder() const { return holder_.has_value(); }
  [[nodiscard]] bool has_successor() const;
  [[nodiscard]] bool may_be_cut_off() const { return router_ && router_->may_be_cut_off(); }
  [[nodiscard]] bool wants_count() const;
  /// The node has just given the group up, and the orders do not name the next holder yet.
  [[nodiscard]] bool in_handover(Instant now) const;
  /// The node is released, and carries nothing any more.
  [[nodiscard]] bool drained() const;
  [[nodiscard]] addresses::GroupReport report(const NodeFacts& facts, Instant now) const;

 private:
  enum class Connections { Unknown, None, Some };

  [[nodiscard]] Duration linger() const;
  [[nodiscard]] bool is_in_election(const NodeFacts& facts, Instant now) const;
  [[nodiscard]] Fitness own_fitness(const NodeFacts& facts) const;
  [[nodiscard]] Candidacy candidacy(const NodeFacts& facts) const;
  [[nodiscard]] const PeerView* peer_on(const Channel& channel) const;
  void elect(bool takes_part, const NodeFacts& facts, Instant now, Effects& effects);
  void take_role(Instant now);
  void note_rival(Instant now);
  bool perform(const Actions& actions, Effects& effects);
  void advertise(const PeerView& peer, std::uint8_t priority, Effects& effects) const;

  GroupConfig config_;
  std::vector<PeerView> peers_;
  std::optional<GroupRules> rules_;
  /// Absent until the proxy's first check.
  std::optional<bool> serves_;
  Fitness fitness_ = Fitness::Down;

  std::optional<Router> router_;
  std::optional<Attachment> router_attachment_;
  /// The router's `holds` and `conflicting_mac`, as last seen.
  std::pair<bool, std::optional<Mac>> router_state_;
  /// The peer whose adverts came last.
  std::optional<Ip> holder_;
  bool announce_ = false;

  bool announces_ = false;
  bool probed_ = false;
  MoveReason reason_ = MoveReason::Start;
  std::optional<Instant> withdraw_at_;
  /// The node gets new connections: it announces, or has a share of the holder's.
  bool carries_ = false;
  Instant gave_up_at_;
  Connections connections_ = Connections::Unknown;
  /// When a count last found no connection.
  Instant empty_at_;
  std::optional<Instant> released_at_;
  std::optional<Instant> first_update_;

  /// The orders have named this node as a holder since it took the group.
  bool acknowledged_ = false;
  std::string rival_;
  Instant rival_since_;
};

}  // namespace lbo::agent
