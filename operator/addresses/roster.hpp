#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "operator/addresses/cluster.hpp"

namespace lbo::addresses {

/// One load balancer's members, as candidates for its groups.
class Roster {
 public:
  /// `groups` have their present holders, whose reports say which hosts are dead.
  Roster(const Pool& pool, const std::vector<Group>& groups, bool bgp, const Cluster& cluster);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] bool bgp() const { return bgp_; }
  [[nodiscard]] const NodeList& names() const { return names_; }

  /// `Released` for a node that is no member. Services do not depend on the proxy.
  [[nodiscard]] PeerState state(const std::string& node, bool services) const;
  /// Its node is not Ready, or its host does not answer.
  [[nodiscard]] bool is_down(const std::string& node) const;
  /// It serves, and nothing is known to keep it from holding the group.
  [[nodiscard]] bool may_take(const Group& group, const std::string& node) const;
  /// It may, and its agent says so.
  [[nodiscard]] bool is_fit(const Group& group, const std::string& node) const;
  /// The members' subnet that holds the address, by their reports.
  [[nodiscard]] std::optional<net::Cidr> subnet_of(const Ip& address) const;

 private:
  const Cluster& cluster_;
  bool bgp_;
  NodeList names_;
  std::map<std::string, PoolMember> members_;
  std::set<std::string> down_;
  /// Of all members, the narrowest first.
  std::vector<net::Cidr> subnets_;
};

}  // namespace lbo::addresses
