#include <format>
#include <memory>

#include <gtest/gtest.h>

#include "operator/nodes/ledger.hpp"

namespace lbo::nodes {
namespace {

kube::Symbol numbered_ledger(int number) {
  return kube::Symbol(
      std::format(R"({{"version":1,"sources":{{"NodeProfile/p{}":{{"labels":["a"]}}}}}})", number));
}

TEST(LedgerCache, KeepsOnlyTheLedgersThatAreStillHeld) {
  const kube::Symbol held = numbered_ledger(0);
  const std::weak_ptr<const ParsedLedger> of_held = read_ledger(held);
  const std::weak_ptr<const ParsedLedger> of_dropped = read_ledger(numbered_ledger(1));

  for (int number = 2; number < 1000; ++number) ASSERT_TRUE(*read_ledger(numbered_ledger(number)));

  EXPECT_FALSE(of_held.expired());
  EXPECT_TRUE(of_dropped.expired());
}

}  // namespace
}  // namespace lbo::nodes
