#pragma once

#include <cstddef>
#include <vector>

#include "operator/agent/protocol/packet.hpp"

namespace lbo::agent {

/// A prime, as Maglev needs. With 16 members the fullest has 2% more than an even share.
inline constexpr std::size_t kBuckets = 251;

/// Maglev's consistent hash (Eisenbud et al., NSDI 2016): the member for each bucket. The shares differ by
/// one bucket at most, and few buckets change hands when a member comes or goes. `members` is not empty.
[[nodiscard]] std::vector<Ip> steering_table(std::vector<Ip> members);

}  // namespace lbo::agent
