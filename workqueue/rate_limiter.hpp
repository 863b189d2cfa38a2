#pragma once

#include <chrono>
#include <string>
#include <unordered_map>

namespace workqueue {

using TimePoint = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

struct RetryPolicy {
  Duration first_delay = std::chrono::milliseconds(5);
  Duration longest_delay = std::chrono::seconds(1000);
  double retries_per_second = 10;
  int burst = 100;
};

/// A retry waits for the longer of its key's exponential back-off and a token from a bucket that all
/// keys share.
class RateLimiter {
 public:
  explicit RateLimiter(RetryPolicy policy) : policy_(policy) {}

  /// Counts a failure of `key`, and takes a token.
  Duration delay_for(const std::string& key, TimePoint now);
  void forget(const std::string& key) { last_delays_.erase(key); }

 private:
  RetryPolicy policy_;
  std::unordered_map<std::string, Duration> last_delays_;
  /// When the bucket will be full again if no more tokens are taken.
  TimePoint full_at_ = TimePoint::min();
};

}  // namespace workqueue
