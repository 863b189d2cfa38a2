#include "operator/service/verdicts.hpp"

#include <algorithm>

namespace lbo::service {

std::vector<net::Ip> Verdicts::update(Announcements next, runtime::Clock::TimePoint now) {
  std::vector<net::Ip> changed;
  const auto began = std::exchange(under_way_since_, {});
  due_.reset();
  for (auto& [address, verdict] : next) {
    const auto old = last_.find(address);
    const auto before = old == last_.end() ? nullptr : old->second;
    if (verdict->under_way) {
      const auto known = began.find(address);
      const auto since = under_way_since_[address] = known == began.end() ? now : known->second;
      if (now < since + kPatience) {
        due_ = std::min(due_.value_or(since + kPatience), since + kPatience);
        verdict = before;
      }
    }
    if (verdict && (!before || *before != *verdict)) changed.push_back(address);
  }
  last_ = std::move(next);
  return changed;
}

std::optional<api::Verdict> Verdicts::on(const std::vector<net::Ip>& addresses) const {
  std::optional<api::Verdict> verdict;
  for (const net::Ip& address : addresses) {
    const auto found = last_.find(address);
    if (found == last_.end() || !found->second) return std::nullopt;
    if (!verdict || (verdict->ok && !found->second->ok)) verdict = *found->second;
  }
  return verdict;
}

}  // namespace lbo::service
