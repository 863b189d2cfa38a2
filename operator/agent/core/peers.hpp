#pragma once

#include <map>
#include <optional>
#include <vector>

#include "operator/agent/core/effects.hpp"

namespace lbo::agent {

/// What this node knows of a peer without the API server.
struct PeerStatus {
  /// From its hello, or else the orders. Absent for a peer that has had no agent, such as keepalived.
  std::optional<Mac> mac;
  /// Its agent has sent something lately.
  bool heard = false;
  bool ever_heard = false;
  /// Its agent has said for some time that it hears nobody.
  bool deaf = false;
  /// Its host answers, with or without an agent.
  bool on_segment = true;
  bool in_tunnel = true;
  /// Its agent is heard and nothing comes through the tunnel, for longer than a start or a death would
  /// explain.
  bool tunnel_blocked = false;
  /// From its hello, for three heartbeats.
  std::vector<Hello::Group> groups;

  [[nodiscard]] std::optional<Fitness> fitness_for(std::uint32_t key) const;
  friend bool operator==(const PeerStatus&, const PeerStatus&) = default;
};

/// Exchanges hellos with the peers' agents, and probes their hosts. A host is asked by ARP or ND, which its
/// kernel answers, since its connections live on while its agent is replaced.
class PeerMonitor {
 public:
  struct TunnelEnds {
    Mac own;
    Mac peer;
  };
  struct Watch {
    Duration heartbeat = Duration::max();
    Mac own_mac;
    std::optional<Mac> mac;
    /// Strays go to it over the segment.
    bool on_segment = false;
    std::optional<TunnelEnds> tunnel;
    /// This node's own, to be told at every heartbeat.
    std::vector<Hello::Group> groups;
  };

  void set(std::map<Channel, Watch> watches, Instant now, Effects& effects);

  /// Each says whether a status has changed.
  bool on_message(const Channel& channel, const PeerMessage& message, Instant now);
  bool on_reply(int interface, const NeighborMessage& reply, Instant now);
  bool on_deadline(Instant now, Effects& effects);

  [[nodiscard]] Instant deadline() const;
  /// A peer that is not watched yet is taken to be alive.
  [[nodiscard]] PeerStatus status(const Channel& channel) const;

 private:
  /// Misses are counted, and not timed, so that a stall of this process declares nobody dead.
  struct HostProbe {
    int misses = 0;
    Instant due;
  };
  struct Link {
    Watch watch;
    PeerStatus status;
    Hello hello;
    std::optional<Instant> heard_at;
    std::optional<Instant> blocked_since;
    std::optional<Instant> hello_at;
    std::optional<Instant> deaf_since;
    Instant send_at;
    HostProbe segment;
    HostProbe tunnel;

    [[nodiscard]] Duration beat() const;
    [[nodiscard]] Duration hello_period() const;
    [[nodiscard]] Instant groups_expire_at() const;
    [[nodiscard]] bool probes_segment() const { return watch.on_segment && status.mac; }
    bool refresh(Instant now);
    /// Says whether a probe is to be sent.
    bool advance(HostProbe& probe, Instant now) const;
  };

  void send_hello(const Channel& channel, Link& link, Instant now, Effects& effects) const;

  std::map<Channel, Link> links_;
};

}  // namespace lbo::agent
