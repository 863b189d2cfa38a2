#include "operator/agent/core/steering.hpp"

#include <algorithm>

#include "operator/agent/core/kernel_state.hpp"

namespace lbo::agent {

std::vector<Ip> steering_table(std::vector<Ip> members) {
  struct Preference {
    std::size_t bucket;
    std::size_t step;
  };
  std::ranges::sort(members);
  std::vector<Preference> preferences;
  preferences.reserve(members.size());
  for (const Ip& member : members) {
    const std::uint32_t hash = stable_hash(member.bytes());
    preferences.push_back({hash % kBuckets, hash / kBuckets % (kBuckets - 1) + 1});
  }

  std::vector<Ip> table(kBuckets);
  std::vector<bool> taken(kBuckets);
  for (std::size_t turn = 0; turn < kBuckets; ++turn) {
    auto& [bucket, step] = preferences[turn % members.size()];
    while (taken[bucket]) bucket = (bucket + step) % kBuckets;
    taken[bucket] = true;
    table[bucket] = members[turn % members.size()];
  }
  return table;
}

}  // namespace lbo::agent
