#include "operator/pods/suspects.hpp"

namespace lbo::pods {

std::vector<Suspicion> Suspects::review(std::vector<Suspicion> found, Instant now) {
  const auto known = std::exchange(due_, {});
  std::vector<Suspicion> due;
  for (Suspicion& suspicion : found) {
    const std::pair key(suspicion.pod->uid, suspicion.fault);
    const auto earlier = known.find(key);
    const Instant at = due_[key] = earlier == known.end() ? now + grace_ : earlier->second;
    if (at <= now) due.push_back(std::move(suspicion));
  }
  return due;
}

void Suspects::postpone(const Suspicion& suspicion, Instant until) {
  due_[{suspicion.pod->uid, suspicion.fault}] = until;
}

void Suspects::forget(const std::string& pod_uid) {
  for (const Fault fault : kFaults) due_.erase({pod_uid, fault});
}

std::optional<Instant> Suspects::next_due(Instant reviewed) const {
  std::optional<Instant> next;
  for (const auto& [key, at] : due_) {
    if (at > reviewed && (!next || at < *next)) next = at;
  }
  return next;
}

void DeleteBudget::spend(Instant now) {
  if (now >= renews_at_) {
    renews_at_ = now + interval_;
    spent_ = 0;
  }
  ++spent_;
}

}  // namespace lbo::pods
