#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "operator/loadbalancer/pool_choice.hpp"

namespace lbo::loadbalancer {

/// A member whose place another node has taken.
struct Failover {
  std::string from;
  std::string to;
  Standing cause = Standing::NotReady;
};

/// Who is in a pool, and who is on the way out. Once it has read its first members off the nodes it goes by
/// its own memory, so a cache that lags behind our writes cannot make it choose twice.
class Membership {
 public:
  [[nodiscard]] const nodes::NodeNames& members() const { return members_; }
  /// A member, or a former one whose replacement is not marked yet.
  [[nodiscard]] bool claims(const std::string& node) const;

  void adopt(const std::string& node) { members_.insert(node); }
  /// The node is gone. It leaves with the next moves, unless it is a candidate again by then.
  void note_deleted(const std::string& node);

  /// Releases those whose replacement is marked, and takes back those whose replacement has failed too.
  /// Returns the nodes that this concerns.
  std::vector<std::string> advance(const Candidates& candidates);
  /// Carries out `choose_moves`'s answer, and returns the nodes that it concerns.
  std::vector<std::string> apply(const std::vector<Move>& moves, const Candidates& candidates);

  /// The failover that is bringing the node in, or that has put it out; null if none.
  [[nodiscard]] const Failover* failover_of(const std::string& node) const;
  /// Forgets why a former member left, once it has been released.
  void note_released(const std::string& node) { departures_.erase(node); }
  /// The failovers that were completed since the last call.
  std::vector<Failover> take_completed() { return std::exchange(completed_, {}); }

 private:
  nodes::NodeNames members_;
  nodes::NodeNames deleted_;
  /// Each `to` is a member that has not been seen marked.
  std::vector<Failover> under_way_;
  std::vector<Failover> completed_;
  std::map<std::string, Failover> departures_;
};

}  // namespace lbo::loadbalancer
