#pragma once

#include <algorithm>
#include <optional>

#include "informer/http/client.hpp"

namespace informer::kube {

/// A token bucket, kept as the time at which it will be full again.
class Throttle {
 public:
  /// A `qps` of 0 means no limit; a `burst` of 0, one second's worth.
  Throttle(double qps, int burst) {
    if (!(qps > 0)) return;
    // The bounds keep the arithmetic within the clock's range.
    const auto seconds = [](double count) {
      return std::chrono::duration_cast<http::Duration>(std::chrono::duration<double>(std::min(count, 1e8)));
    };
    interval_ = seconds(1 / qps);
    allowance_ = seconds((std::max(burst > 0 ? burst : qps, 1.0) - 1) / qps);
  }

  /// When the next request may go. Nothing, and no token is spent, if that would be past the deadline.
  [[nodiscard]] std::optional<http::Deadline> reserve(http::Deadline now, http::Deadline deadline) {
    const http::Deadline start = std::max(now, full_at_ - allowance_);
    if (start > now && start >= deadline) return std::nullopt;
    full_at_ = std::max(full_at_, now) + interval_;
    return start;
  }

 private:
  http::Duration interval_{};
  http::Duration allowance_{};
  http::Deadline full_at_;
};

}  // namespace informer::kube
