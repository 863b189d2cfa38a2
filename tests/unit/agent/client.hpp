#pragma once

#include <map>
#include <optional>
#include <ostream>

#include "tests/unit/agent/site.hpp"

namespace lbo::agent {

/// What becomes of one TCP packet.
enum class Fate {
  Served,
  /// The client will send it again.
  Lost,
  Reset,
  /// A node with no rules for the address forwards it, or it goes round the members.
  Bounced,
};

std::ostream& operator<<(std::ostream& out, Fate fate);

/// A client of a `Site`. Its packets go by the kernels' states, as `table_for` has Linux do.
class SiteClient {
 public:
  explicit SiteClient(Site& site) : site_(site) {}

  /// If it is served, the connection stays open.
  Fate connect(const Ip& address);
  void close_all();
  void close_on(std::size_t n);
  /// Sends a packet on each connection, and counts their fates.
  [[nodiscard]] std::map<Fate, int> send_all() const;
  [[nodiscard]] int open() const { return static_cast<int>(open_.size()); }

 private:
  struct Segment {
    int connection = 0;
    Ip address;
    bool syn = false;
  };

  /// The fate, and the node at which it was met.
  [[nodiscard]] std::pair<Fate, std::size_t> send(const Segment& segment) const;
  [[nodiscard]] std::optional<std::size_t> first_hop(const Segment& segment) const;
  [[nodiscard]] std::optional<std::size_t> node_behind(std::size_t from, const GroupRules& rules,
                                                       const Ip& hop) const;

  Site& site_;
  std::map<int, Ip> open_;
  int next_ = 0;
};

}  // namespace lbo::agent
