#include "operator/loadbalancer/health.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace lbo::loadbalancer {
namespace {

constexpr std::string_view kExcludeLabel = "node.kubernetes.io/exclude-from-external-load-balancers";

struct StandingWords {
  std::string_view name;
  std::string_view description;
};
/// In the order of `Standing`.
constexpr std::array<StandingWords, 8> kStandingWords{{
    {"Fit", "healthy"},
    {"Flapping", "not Ready, so far for under "},
    {"NotReady", "not Ready for "},
    {"Cordoned", "cordoned"},
    {"Excluded", "labelled node.kubernetes.io/exclude-from-external-load-balancers"},
    {"WriteRefused", "refused by the API server"},
    {"NoLongerMatches", "no longer selected"},
    {"Deleted", "deleted"},
}};

}  // namespace

void Health::observe(const nodes::Sighting& sighting, bool marked) {
  const api::Node& node = sighting.node;
  barred_ = node.deleting                         ? Standing::Deleted
            : node.cordoned                       ? Standing::Cordoned
            : sighting.labels.find(kExcludeLabel) ? Standing::Excluded
                                                  : Standing::Fit;
  if (node.ready) {
    not_ready_since_.reset();
  } else if (!not_ready_since_) {
    // A change that we saw is timed by our own clock. The node's word serves after a restart.
    not_ready_since_ =
        seen_ ? sighting.now : std::min(node.not_ready_since.value_or(sighting.now), sighting.now);
  }
  if (marked) {
    refused_until_ = {};
  } else if (sighting.refuses_writes) {
    refused_until_ = sighting.now + kRefusalMemory;
  }
  seen_ = true;
}

Standing Health::standing(api::Time now, std::chrono::nanoseconds failover_after) const {
  if (barred_ != Standing::Fit) return barred_;
  if (now < refused_until_) return Standing::WriteRefused;
  if (!not_ready_since_) return Standing::Fit;
  return now < *not_ready_since_ + failover_after ? Standing::Flapping : Standing::NotReady;
}

std::optional<api::Time> Health::next_change(api::Time now, std::chrono::nanoseconds failover_after) const {
  switch (standing(now, failover_after)) {
    case Standing::WriteRefused:
      return refused_until_;
    case Standing::Flapping:
      return *not_ready_since_ + failover_after;
    default:
      return std::nullopt;
  }
}

std::string_view name_of(Standing standing) {
  return kStandingWords[std::to_underlying(standing)].name;
}

std::string describe(Standing standing, std::chrono::nanoseconds failover_after) {
  const bool timed = standing == Standing::Flapping || standing == Standing::NotReady;
  return std::string(kStandingWords[std::to_underlying(standing)].description) +
         (timed ? api::format_duration(failover_after) : "");
}

}  // namespace lbo::loadbalancer
