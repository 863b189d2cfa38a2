#include "tests/fuzz/properties/properties.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include <gtest/gtest.h>

namespace lbo::properties {
namespace {

constexpr int kMutantsPerTarget = 600;

std::vector<std::string> seeds_of(const Target& target) {
  std::vector<std::string> seeds;
  for (const auto& file :
       std::filesystem::directory_iterator(std::filesystem::path(LBO_SEEDS) / target.name)) {
    std::string& bytes = seeds.emplace_back(file.file_size(), '\0');
    std::ifstream(file.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes));
  }
  std::ranges::sort(seeds);
  return seeds;
}

/// A seed with up to three spans deleted, or replaced by a random byte or by a span of another seed.
std::string mutant(const std::vector<std::string>& seeds, std::mt19937& random) {
  const auto below = [&](std::size_t bound) { return random() % bound; };
  std::string text = seeds[below(seeds.size())];
  for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
    const std::string& donor = seeds[below(seeds.size())];
    const std::size_t from = below(donor.size() + 1);
    const std::string patch =
        below(3) == 0 ? std::string(1, static_cast<char>(random())) : donor.substr(from, below(12));
    const std::size_t at = below(text.size() + 1);
    text.replace(at, below(4), patch);
  }
  return text;
}

class Properties : public testing::TestWithParam<Target> {};

// Every run sees the same mutants; --gtest_random_seed=N gives others.
TEST_P(Properties, HoldForTheSeedsAndTheirMutants) {
  const auto seeds = seeds_of(GetParam());
  ASSERT_FALSE(seeds.empty());
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  std::vector<std::string> inputs = seeds;
  std::generate_n(std::back_inserter(inputs), kMutantsPerTarget, [&] { return mutant(seeds, random); });
  std::size_t accepted = 0;
  for (const std::string& input : inputs) {
    ASSERT_NO_THROW(accepted += GetParam().check(input) ? 1 : 0) << testing::PrintToString(input);
  }
  // Most properties are about accepted input, so mutants that were all refused would show little.
  EXPECT_GT(accepted, seeds.size());
  EXPECT_LT(accepted, inputs.size());
}

INSTANTIATE_TEST_SUITE_P(Parsers, Properties, testing::ValuesIn(kTargets),
                         [](const auto& instance) { return std::string(instance.param.name); });

}  // namespace
}  // namespace lbo::properties
