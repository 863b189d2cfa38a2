#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/runtime/clock.hpp"
#include "operator/service/announcement.hpp"

namespace lbo::service {

/// The last verdict on each address of one load balancer. A fault that is only under way, as at each
/// election, counts once it has lasted, since saying so writes every Service twice.
class Verdicts {
 public:
  static constexpr std::chrono::seconds kPatience{2};

  /// Returns the addresses whose verdict has changed.
  std::vector<net::Ip> update(Announcements next, runtime::Clock::TimePoint now);
  /// When to update again though nothing changes.
  [[nodiscard]] std::optional<runtime::Clock::TimePoint> due() const { return due_; }
  /// The first fault among the addresses, or else the first verdict. Nothing while one of them has none.
  [[nodiscard]] std::optional<api::Verdict> on(const std::vector<net::Ip>& addresses) const;

 private:
  Announcements last_;
  std::map<net::Ip, runtime::Clock::TimePoint> under_way_since_;
  std::optional<runtime::Clock::TimePoint> due_;
};

}  // namespace lbo::service
