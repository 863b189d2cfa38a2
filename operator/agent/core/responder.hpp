#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "operator/agent/core/effects.hpp"

namespace lbo::agent {

/// Decides what this node says by ARP and ND. No address is local, so the kernel says nothing, and a node
/// with no agent is silent.
class Responder {
 public:
  struct Group {
    std::uint32_t key = 0;
    Attachment attachment;
    AddressList addresses;
    bool holds = false;
    /// Another node has held the group, and so has probed its addresses, apart from `conflicts`.
    bool probed_by_peer = false;
    /// The orders name a holder.
    bool has_holder = false;
    std::vector<Ip> conflicts;
    /// How long nobody else must answer for an address before this node does.
    Duration probe_time{};

    friend bool operator==(const Group&, const Group&) = default;
  };

  enum class Sender {
    /// A member whose adverts would arrive, and would settle any dispute.
    Member,
    /// A member that does not hear this node, or is not heard.
    CutOffMember,
    Other,
  };

  /// All the groups in which this node is a peer.
  void set(std::vector<Group> groups, Instant now);
  /// Starts a group's announcements afresh.
  void announce(std::uint32_t key, Instant now);

  /// Each says whether `probing` or `faults` may have changed.
  bool on_message(int interface, const NeighborMessage& message, Sender sender, Instant now,
                  Effects& effects);
  bool on_deadline(Instant now, Effects& effects);
  /// Something has arrived on the interface.
  void on_traffic(int interface, Instant now) { heard_at_[interface] = now; }

  [[nodiscard]] Instant deadline() const {
    return due_.empty() ? Instant::max() : std::max(due_.begin()->first, paused_until_);
  }
  [[nodiscard]] bool answers(const Ip& address) const;
  [[nodiscard]] bool probing(std::uint32_t key) const;
  /// The group's addresses that another host answers for.
  [[nodiscard]] std::vector<addresses::AddressFault> faults(std::uint32_t key) const;

 private:
  enum class State {
    Standby,
    Probing,
    /// Another host had it first.
    Withheld,
    Held,
    /// It has moved to a group of another holder, which has not announced it yet.
    HandingOver,
  };
  struct Entry {
    std::uint32_t group = 0;
    State state = State::Standby;
    /// This node has probed it and found it free.
    bool free = false;
    int probes_left = 0;
    Instant listed_at;
    Instant due = Instant::max();
    Instant announced_at;
    Instant member_claimed_at;
    Duration gap{};
  };
  /// A host that is no member answers for an address.
  struct Dispute {
    Mac mac;
    Instant first;
    Instant last;
  };

  void update(const Ip& address, Entry& entry, const Group& group, Instant now);
  void hold(const Ip& address, Entry& entry, Instant now);
  void schedule(const Ip& address, Entry& entry, Instant at);
  void announce_again(const Ip& address, Entry& entry, Instant now);
  bool on_claim(const Ip& address, Entry& entry, const Mac& mac, Sender sender, Instant now);
  bool act(const Ip& address, Entry& entry, Instant now, Effects& effects);
  void send_announcement(const Ip& address, Entry& entry, Instant now, Effects& effects);
  void send_probe(const Ip& address, const Entry& entry, Effects& effects) const;

  std::map<std::uint32_t, Group> groups_;
  std::map<Ip, Entry> entries_;
  std::set<std::pair<Instant, Ip>> due_;
  std::map<Ip, Dispute> disputes_;
  std::map<int, Instant> heard_at_;
  Instant paused_until_;
};

}  // namespace lbo::agent
