#include "operator/loadbalancer/membership.hpp"

#include <algorithm>

namespace lbo::loadbalancer {

bool Membership::claims(const std::string& node) const {
  return members_.contains(node) || std::ranges::any_of(under_way_, [&](const Failover& failover) {
           return failover.from == node && failover.cause != Standing::WriteRefused &&
                  !deleted_.contains(node);
         });
}

void Membership::note_deleted(const std::string& node) {
  if (claims(node)) deleted_.insert(node);
  departures_.erase(node);
}

std::vector<std::string> Membership::advance(const Candidates& candidates) {
  std::vector<std::string> concerned;
  std::erase_if(under_way_, [&](const Failover& failover) {
    const auto replacement = candidates.find(failover.to);
    const Standing standing =
        replacement == candidates.end() ? Standing::Deleted : replacement->second.standing;
    if (standing == Standing::Fit && replacement->second.marked) {
      completed_.push_back(failover);
      if (!deleted_.contains(failover.from)) departures_[failover.from] = failover;
    } else if (standing != Standing::Fit && standing != Standing::WriteRefused) {
      members_.erase(failover.to);
      members_.insert(failover.from);
    } else {
      return false;
    }
    concerned.insert(concerned.end(), {failover.from, failover.to});
    return true;
  });
  return concerned;
}

std::vector<std::string> Membership::apply(const std::vector<Move>& moves, const Candidates& candidates) {
  std::vector<std::string> concerned;
  for (const auto& [from, to] : moves) {
    members_.erase(from);
    if (!from.empty()) concerned.push_back(from);
    if (!to.empty()) {
      members_.insert(to);
      departures_.erase(to);
      concerned.push_back(to);
    }

    if (const auto waiting = std::ranges::find(under_way_, from, &Failover::to);
        waiting != under_way_.end()) {
      // A replacement that never served passes its turn on.
      concerned.push_back(waiting->from);
      waiting->to = to;
      if (to.empty()) under_way_.erase(waiting);
    } else if (!from.empty() && !to.empty()) {
      const auto candidate = candidates.find(from);
      under_way_.push_back({from, to,
                            candidate != candidates.end() ? candidate->second.standing
                            : deleted_.contains(from)     ? Standing::Deleted
                                                          : Standing::NoLongerMatches});
    }
  }
  std::erase_if(deleted_, [&](const std::string& node) {
    return !std::ranges::contains(under_way_, node, &Failover::from);
  });
  return concerned;
}

const Failover* Membership::failover_of(const std::string& node) const {
  if (const auto found = std::ranges::find(under_way_, node, &Failover::to); found != under_way_.end()) {
    return &*found;
  }
  const auto departed = departures_.find(node);
  return departed == departures_.end() ? nullptr : &departed->second;
}

}  // namespace lbo::loadbalancer
