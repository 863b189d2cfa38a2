#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "operator/loadbalancer/pool_choice.hpp"

namespace lbo::loadbalancer {

/// What a pool remembers of one matching node's health.
class Health {
 public:
  /// How long a node that could not be marked is passed over.
  static constexpr std::chrono::minutes kRefusalMemory{5};

  /// `marked`: the node carries the pool's label.
  void observe(const nodes::Sighting& sighting, bool marked);

  [[nodiscard]] Standing standing(api::Time now, std::chrono::nanoseconds failover_after) const;
  /// When `standing` will next change by time alone; always after `now`.
  [[nodiscard]] std::optional<api::Time> next_change(api::Time now,
                                                     std::chrono::nanoseconds failover_after) const;

 private:
  bool seen_ = false;
  /// Fit, or what rules it out at once.
  Standing barred_ = Standing::Fit;
  std::optional<api::Time> not_ready_since_;
  api::Time refused_until_;
};

/// One word, for metrics and the `reason` of a log line.
[[nodiscard]] std::string_view name_of(Standing standing);
/// `not Ready for 30s`, `cordoned`.
[[nodiscard]] std::string describe(Standing standing, std::chrono::nanoseconds failover_after);

}  // namespace lbo::loadbalancer
