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

/// An exponential back-off for each key, and a bucket of tokens that all keys share.
class RateLimiter {
 public:
  explicit RateLimiter(RetryPolicy policy);

  /// Counts a failure of `key`, and returns its back-off.
  Duration back_off(const std::string& key);
  [[nodiscard]] bool failing(const std::string& key) const { return last_delays_.contains(key); }
  void forget(const std::string& key) { last_delays_.erase(key); }

  /// When the bucket next holds a token.
  [[nodiscard]] TimePoint next_token() const { return full_at_ - per_token_ * (policy_.burst - 1); }
  void take_token(TimePoint now);
  void return_token() { full_at_ -= per_token_; }

 private:
  RetryPolicy policy_;
  Duration per_token_;
  std::unordered_map<std::string, Duration> last_delays_;
  /// When the bucket will be full again if no more tokens are taken.
  TimePoint full_at_ = TimePoint::min() + std::chrono::years(100);
};

}  // namespace workqueue
