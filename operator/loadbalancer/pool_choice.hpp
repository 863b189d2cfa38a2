#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/compat/function_ref.hpp>

#include "operator/loadbalancer/candidate.hpp"
#include "operator/loadbalancer/pool_state.hpp"

namespace lbo::loadbalancer {

/// How many members serve each zone, or are about to.
using ZoneCounts = std::map<std::string, int, std::less<>>;

/// The fit nodes that a pool does not have, ready to be taken one after another.
class Spares {
 public:
  /// `candidates` are in the order of their names, and outlive it.
  Spares(std::span<const Candidate> candidates, const PoolState& state);

  /// The best one. A node that was passed over or is discouraged comes last; before that it goes by the zone
  /// with the fewest members, then by no other load balancer using the node, then by having a zone, then by
  /// name.
  [[nodiscard]] const Candidate* best(const ZoneCounts& zones, bool even_passed_over = true) const;
  void take(const Candidate& spare);
  /// Up to `most` of those in one zone that nothing speaks against, the best first.
  [[nodiscard]] std::vector<const Candidate*> good_ones_in(std::string_view zone, std::size_t most) const;
  [[nodiscard]] std::vector<std::string_view> zones() const;

 private:
  struct Spare {
    /// The distant past unless it is passed over. So of those that are, the one that failed first is tried
    /// first.
    kube::Time passed_over_until;
    bool discouraged = false;
    bool shared = false;
    const Candidate* node = nullptr;
    /// Within a zone, the lower is the better.
    friend auto operator<=>(const Spare&, const Spare&) = default;
  };
  /// The best last.
  std::map<std::string_view, std::vector<Spare>> by_zone_;
};

/// Of the members, the one to let go first. `health` is the pool's view of each.
[[nodiscard]] std::string worst_member(const nodes::NodeNames& members, const Candidates& candidates,
                                       const ZoneCounts& zones,
                                       boost::compat::function_ref<NodeHealth(const std::string&)> health);

}  // namespace lbo::loadbalancer
