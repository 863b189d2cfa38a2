#include "workqueue/rate_limiter.hpp"

#include <algorithm>

namespace workqueue {

RateLimiter::RateLimiter(RetryPolicy policy)
    : policy_(policy),
      per_token_(std::chrono::round<Duration>(std::chrono::duration<double>(1 / policy.retries_per_second))) {
}

Duration RateLimiter::back_off(const std::string& key) {
  Duration& backoff = last_delays_[key];
  backoff = std::min(std::max(backoff * 2, policy_.first_delay), policy_.longest_delay);
  return backoff;
}

void RateLimiter::take_token(TimePoint now) {
  full_at_ = std::max(full_at_, now) + per_token_;
}

}  // namespace workqueue
