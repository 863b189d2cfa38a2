#include "operator/agent/core/steering.hpp"

#include <algorithm>
#include <format>

#include <gtest/gtest.h>

#include "tests/unit/agent/support.hpp"

namespace lbo::agent {
namespace {

TEST(SteeringTable, SharesAreEvenAndFewOtherFlowsMoveWhenAMemberGoes) {
  std::vector<Ip> members;
  for (int count = 1; count <= 8; ++count) {
    const std::vector<Ip> before = members.empty() ? std::vector<Ip>() : steering_table(members);
    members.insert(members.begin(), ip(std::format("198.51.100.{}", 10 + count)));
    const std::vector<Ip> table = steering_table(members);
    for (const Ip& member : members) {
      EXPECT_NEAR(static_cast<double>(std::ranges::count(table, member)),
                  static_cast<double>(kBuckets) / count, 1);
    }
    std::size_t moved = 0;
    for (std::size_t bucket = 0; bucket < before.size(); ++bucket) {
      moved += static_cast<std::size_t>(table[bucket] != before[bucket] && table[bucket] != members.front());
    }
    EXPECT_LT(moved, kBuckets / 10) << count;
    std::ranges::reverse(members);
    EXPECT_EQ(steering_table(members), table);
  }
}

}  // namespace
}  // namespace lbo::agent
