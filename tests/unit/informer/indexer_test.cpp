#include "informer/indexer.hpp"

#include <ranges>

#include <gmock/gmock.h>

#include "tests/unit/informer/thing.hpp"

namespace informer {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Indexer<Thing>::Changes relist(Indexer<Thing>& things, const std::vector<Indexer<Thing>::Ptr>& listed) {
  Indexer<Thing> next = things.empty_copy();
  for (const auto& one : listed) next.put(one);
  return things.swap(next);
}

TEST(Indexer, SecondaryIndexFollowsEveryWrite) {
  Indexer<Thing> things;
  things.put(thing("a", "1", "u", "red"));
  things.add_index("colour", [](const Thing& one) { return std::vector{one.colour}; });
  things.put(thing("b", "2", "u", "red"));
  EXPECT_THAT(things.keys_by("colour", "red"), ElementsAre("a", "b"));

  things.put(thing("a", "3", "u", "blue"));
  things.erase("b");
  EXPECT_THAT(things.keys_by("colour", "red"), IsEmpty());
  EXPECT_THAT(things.keys_by("colour", "blue"), ElementsAre("a"));

  relist(things, {thing("c", "4", "u", "blue")});
  EXPECT_THAT(things.keys_by("colour", "blue"), ElementsAre("c"));
  EXPECT_THROW(std::ignore = things.keys_by("size", "big"), std::logic_error);
}

TEST(Indexer, ARelistYieldsTheDeletesAndRecreationsThatWereMissed) {
  Indexer<Thing> things;
  const auto same = thing("same", "1");
  relist(things, {same, thing("edited", "1"), thing("gone", "1"), thing("reborn", "1")});
  const auto changes =
      relist(things, {same, thing("edited", "2"), thing("new", "2"), thing("reborn", "2", "other")});
  EXPECT_THAT(std::vector(std::from_range, changes | std::views::transform(summary)),
              ElementsAre("~edited@2", "-gone@1", "+new@2", "-reborn@1", "+reborn@2"));
}

TEST(Versions, OnlyNumbersHaveAnOrder) {
  EXPECT_TRUE(is_older("99", "100"));
  EXPECT_FALSE(is_older("100", "99"));
  EXPECT_FALSE(is_older("7", "7"));
  EXPECT_FALSE(is_older("a", "b"));
  EXPECT_FALSE(is_older("", "1"));
}

}  // namespace
}  // namespace informer
