#include "workqueue/rate_limiter.hpp"

#include <algorithm>

namespace workqueue {

Duration RateLimiter::delay_for(const std::string& key, TimePoint now) {
  Duration& backoff = last_delays_[key];
  backoff = std::min(std::max(backoff * 2, policy_.first_delay), policy_.longest_delay);

  const auto per_token =
      std::chrono::round<Duration>(std::chrono::duration<double>(1 / policy_.retries_per_second));
  full_at_ = std::max(full_at_, now) + per_token;
  return std::max(backoff, full_at_ - now - per_token * policy_.burst);
}

}  // namespace workqueue
