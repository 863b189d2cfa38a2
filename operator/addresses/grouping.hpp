#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/addresses/roster.hpp"

namespace lbo::addresses {

/// What the addresses of one group have in common.
struct Traits {
  bool services = false;
  bool v6 = false;
  bool active_active = false;
  std::string interface;
  std::optional<net::Cidr> subnet;
  /// The only members that may hold them; absent for all.
  std::optional<NodeList> nodes;

  friend auto operator<=>(const Traits&, const Traits&) = default;
};

struct DraftGroup : Group {
  Traits traits;

  /// The node that holds it, or is about to. Empty for none.
  [[nodiscard]] std::string destination() const;
};

/// A load balancer's groups while its next orders are worked out. An address stays in its group for as long
/// as it can, since each change of group is a move.
class Grouping {
 public:
  /// `generation` is that of the orders to come.
  Grouping(std::string balancer, std::int64_t generation, const Roster& roster);

  /// Puts each wanted address into a group, starting from those in force. Returns whether an address that is
  /// new to the orders made a new group.
  bool assign(const std::vector<Group>& in_force, const std::map<Traits, std::vector<Ip>>& wanted);
  /// Moves groups and addresses to the members in `targets`, until none of those holds much less than others.
  /// Returns the members that it gave any.
  std::set<std::string> spread(const std::set<std::string>& targets);
  /// Joins groups with the same traits and holder, where there are more groups than members.
  void merge();

  /// No move or upgrade is under way, and each group has a holder if any member could be one.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] const NodeList& eligible(const Traits& traits) const;
  [[nodiscard]] std::vector<DraftGroup>& groups() { return groups_; }

 private:
  /// How many addresses each node holds or is about to.
  using Loads = std::map<std::string, std::size_t>;

  [[nodiscard]] Loads loads_of(bool services) const;
  /// Returns its index in `groups_`.
  std::size_t add_group(const Traits& traits, const Ip& first);
  void hand_over(const Group& from, Group& to) const;
  bool place(const Traits& traits, const std::vector<Ip>& addresses,
             const std::map<Ip, const Group*>& origins, std::size_t inherited, bool alone);
  void split(std::size_t from, std::size_t count, const std::string& target);

  std::string balancer_;
  std::int64_t generation_;
  const Roster& roster_;
  std::vector<DraftGroup> groups_;
  std::size_t groups_made_ = 0;
};

}  // namespace lbo::addresses
