#include "operator/addresses/allocator.hpp"

#include <algorithm>
#include <format>
#include <random>
#include <ranges>

#include <gtest/gtest.h>

namespace lbo::addresses {
namespace {

using net::Ip;

net::Range range_of(std::string_view text) {
  return net::Range::parse(text).value();
}

/// The allocator as its header describes it, by linear search.
struct PlainAllocator {
  std::vector<Ip> all;
  std::map<std::string, Ip> owned;
  std::vector<Ip> freed;

  [[nodiscard]] bool is_taken(const Ip& address) const {
    return std::ranges::contains(std::views::values(owned), address);
  }
  [[nodiscard]] bool is_free(const Ip& address) const {
    return !is_taken(address) && address.bytes().back() != 0 && address.bytes().back() != 255;
  }
  [[nodiscard]] std::optional<Ip> next_free() const {
    for (const Ip& address : all) {
      if (is_free(address) && !std::ranges::contains(freed, address)) return address;
    }
    const auto found = std::ranges::find_if(freed, [&](const Ip& address) { return is_free(address); });
    return found == freed.end() ? std::nullopt : std::optional(*found);
  }
  void set(const std::string& owner, std::optional<Ip> address) {
    const auto before = owned.extract(owner);
    if (address) {
      owned[owner] = *address;
      std::erase(freed, *address);
    }
    if (before && !is_taken(before.mapped())) freed.push_back(before.mapped());
  }
};

TEST(Allocator, AgreesWithAPlainModelForRandomHistories) {
  const std::vector ranges{range_of("198.18.0.250-198.18.1.5"), range_of("192.0.2.8/30")};
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Allocator allocator;
    PlainAllocator model;
    for (const net::Range& range : ranges) {
      for (Ip address = range.first; address <= range.last; address = address.next())
        model.all.push_back(address);
    }
    for (int step = 0; step < 150; ++step) {
      const std::string owner = std::format("web/s{}", random() % 20);
      const std::array<std::optional<Ip>, 4> choices{std::nullopt, model.next_free(), model.next_free(),
                                                     model.all[random() % model.all.size()]};
      const std::optional<Ip> address = choices.at(random() % choices.size());
      model.set(owner, address);
      allocator.set({Owner::Kind::Service, owner}, address ? std::vector{*address} : std::vector<Ip>());
      ASSERT_EQ(allocator.next_free(ranges, false), model.next_free());
      ASSERT_EQ(allocator.available(ranges, false),
                std::ranges::count_if(model.all, [&](const Ip& one) { return model.is_free(one); }));
    }
  }
}

TEST(Allocator, CountsOverlappingRangesOnceAndAHugeOneAtOnce) {
  const Allocator allocator;
  EXPECT_EQ(allocator.available(std::vector{range_of("192.0.2.0/24"), range_of("192.0.2.8/29")}, false), 254);
  const std::vector huge{range_of("2001:db8::/32")};
  EXPECT_EQ(allocator.available(huge, true), std::int64_t{1} << 52U);
  EXPECT_EQ(allocator.next_free(huge, true), Ip::parse("2001:db8::1"));
  EXPECT_EQ(allocator.next_free(huge, false), std::nullopt);
}

}  // namespace
}  // namespace lbo::addresses
