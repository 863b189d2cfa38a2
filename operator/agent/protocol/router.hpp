#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "operator/addresses/api/report.hpp"
#include "operator/agent/protocol/packet.hpp"

namespace lbo::agent {

using addresses::MoveReason;

/// What a node brings to the election of one group.
struct Candidacy {
  Fitness fitness = Fitness::Down;
  /// Among equally fit backups, the lowest rank takes over first.
  unsigned rank = 0;
  Duration interval = std::chrono::milliseconds(100);
  /// For spreading addresses: an invited backup preempts a holder of its own band that yields.
  bool invited = false;
  bool yields = false;
  /// False while the kernel could not yet pass a live holder's connections back to it.
  bool may_preempt = true;
  /// The group has no other candidate to wait for.
  bool alone = false;

  friend bool operator==(const Candidacy&, const Candidacy&) = default;
};

/// What the router wants sent, in this order.
struct Actions {
  /// An advert with this priority, to every peer.
  std::optional<std::uint8_t> advertise;
  /// An advert with priority 0, to this peer alone.
  std::optional<Ip> concede_to;
  /// Announce the addresses again, since clients may have heard another node last.
  bool announce = false;
  /// Ask the peers by ARP or ND whether one of them has the addresses.
  bool probe = false;
};

/// The VRRPv3 state machine (RFC 9568, section 6.4) for one group. It does no I/O and reads no clock.
///
/// Beyond the RFC, and invisible to a peer that follows it:
/// - A backup that misses adverts asks its peers by ARP or ND, and takes over only if none answers.
/// - A backup of a higher band preempts after its skew, not after three intervals more.
/// - A holder that loses tells the winner, which then announces the addresses again.
/// - A backup that replaces a silent holder outbids it by 1, and so keeps the group when that one returns.
class Router {
 public:
  Router(const Ip& self, const Candidacy& candidacy, Instant now);

  /// After any of these, `deadline` may have changed.
  Actions on_candidacy(const Candidacy& candidacy, Instant now);
  Actions on_advert(const Ip& from, std::uint8_t priority, Duration interval, Instant now);
  /// A peer says by ARP or ND that it has the addresses, and its adverts do not arrive.
  Actions on_claim(const Mac& mac, const Ip& peer, Instant now);
  /// The link has received something since `may_be_cut_off` became true.
  void on_traffic(Instant now);
  Actions on_deadline(Instant now);
  /// The last call.
  [[nodiscard]] Actions resign() const;

  [[nodiscard]] Instant deadline() const;
  /// Whether this node sends the adverts.
  [[nodiscard]] bool active() const { return state_ != State::Backup; }
  [[nodiscard]] bool holds() const { return state_ == State::Holding; }
  /// Why this node last became active.
  [[nodiscard]] MoveReason reason() const { return reason_; }
  /// This node became active because adverts stopped. Its own link may be down, so it yields to any other
  /// active router.
  [[nodiscard]] bool may_be_cut_off() const { return active() && trusted_from_ == Instant::max(); }
  /// The peer that has kept claiming the addresses without adverts.
  [[nodiscard]] std::optional<Mac> conflicting_mac() const;

 private:
  /// `Settling` is active but not yet answering: two backups may both replace a live holder, and the loser
  /// steps down before any client has heard of it.
  enum class State { Backup, Settling, Holding };

  struct Claims {
    Mac mac;
    Instant first;
    Instant last;
  };

  [[nodiscard]] std::uint8_t priority(Instant now) const;
  [[nodiscard]] Duration skew() const;
  [[nodiscard]] bool preempts(std::uint8_t priority) const;
  void wait_for_adverts(Instant now);
  void step_down(Instant now);
  Actions as_backup(Instant now);
  Actions as_active(Instant now);

  Ip self_;
  Candidacy candidacy_;
  State state_ = State::Backup;
  MoveReason reason_ = MoveReason::Start;
  /// The place within the band while active. A backup follows the holder's.
  std::uint8_t term_ = 1;
  std::optional<Claims> claims_;

  // While a backup.
  /// The live holder that is being replaced.
  std::optional<Ip> predecessor_;
  Duration holder_interval_;
  Instant take_over_at_;
  Instant probe_at_;
  bool probing_ = false;

  // While active.
  Instant advertise_at_;
  Instant hold_at_;
  Instant trusted_from_;
};

}  // namespace lbo::agent
