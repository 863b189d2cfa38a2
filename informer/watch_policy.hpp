#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>

#include "informer/kube/error.hpp"

namespace informer {

/// Decides what a reflector does after each list and each watch. No clock, no socket.
class WatchPolicy {
 public:
  using Duration = std::chrono::steady_clock::duration;
  static constexpr Duration kFirstBackoff = std::chrono::milliseconds(250);
  static constexpr Duration kLongestBackoff = std::chrono::seconds(10);

  enum class Action { List, Watch };
  struct Next {
    Action action = Action::List;
    Duration delay{};
  };
  struct WatchEnd {
    /// Nothing if the server ended the stream cleanly.
    std::optional<kube::Error> error;
    /// From the reply's header on; zero if none came.
    Duration lasted{};
    bool had_events = false;
  };

  explicit WatchPolicy(std::uint_fast32_t seed) : random_(seed) {}

  Next after_list(const std::optional<kube::Error>& error);
  Next after_watch(const WatchEnd& end);

  /// Between two thirds of `longest` and all of it, so that clients do not act in step.
  Duration jittered(Duration longest);

 private:
  Duration back_off();

  std::minstd_rand random_;
  /// Only a watch that lasts resets these: a list that works proves nothing about watches.
  Duration backoff_{};
  int barren_watches_ = 0;
};

}  // namespace informer
