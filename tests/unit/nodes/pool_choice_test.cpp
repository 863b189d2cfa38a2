#include "operator/loadbalancer/pool_choice.hpp"

#include <gmock/gmock.h>

namespace lbo::loadbalancer {
namespace {

struct ChoiceCase {
  const char* rule;
  std::size_t replicas;
  nodes::NodeNames members;
  /// Each one's zone is the first letter of its name.
  std::map<std::string, Standing> candidates;
  std::vector<std::string> moves;
  nodes::NodeNames used_by_others;
};

TEST(PoolChoice, Stories) {
  using enum Standing;
  for (const ChoiceCase& story : std::vector<ChoiceCase>{
           {"zones go before names", 2, {}, {{"a1", Fit}, {"a2", Fit}, {"b1", Fit}}, {">a1", ">b1"}},
           {"a zone is used twice only when it must be",
            3,
            {},
            {{"a1", Fit}, {"a2", Fit}, {"b1", Fit}},
            {">a1", ">b1", ">a2"}},
           {"an unused node is preferred", 1, {}, {{"a1", Fit}, {"a2", Fit}}, {">a2"}, {"a1"}},
           {"but not over spreading", 2, {"a1"}, {{"a1", Fit}, {"a2", Fit}, {"b1", Fit}}, {">b1"}, {"b1"}},
           {"only fit nodes are chosen",
            2,
            {},
            {{"a1", Flapping}, {"a2", Cordoned}, {"a3", Excluded}, {"a4", Fit}},
            {">a4"}},
           {"a better spread is no reason to move",
            2,
            {"a1", "a2"},
            {{"a1", Fit}, {"a2", Fit}, {"b1", Fit}},
            {}},
           {"a flapping member stays", 1, {"a1"}, {{"a1", Flapping}, {"a2", Fit}}, {}},
           {"a failed member's zone is free again",
            2,
            {"a1", "b1"},
            {{"a1", Fit}, {"a2", Fit}, {"b1", NotReady}, {"b2", Fit}},
            {"b1>b2"}},
           {"with no spare, unfit members stay",
            2,
            {"a1", "b1"},
            {{"a1", NotReady}, {"b1", Cordoned}, {"c1", NotReady}},
            {}},
           {"one that is no candidate is replaced", 1, {"gone"}, {{"a1", Fit}}, {"gone>a1"}},
           {"or just leaves", 1, {"gone"}, {}, {"gone>"}},
           {"the one spare fills an empty place first",
            2,
            {"a1", "gone"},
            {{"a1", NotReady}, {"b1", Fit}},
            {"gone>b1"}},
           {"shrinking drops the unfit first", 1, {"a1", "b1"}, {{"a1", Flapping}, {"b1", Fit}}, {"a1>"}},
           {"and then thins the fullest zone",
            2,
            {"a1", "a2", "b1"},
            {{"a1", Fit}, {"a2", Fit}, {"b1", Fit}},
            {"a2>"}},
           {"a node that refused a write comes last",
            2,
            {},
            {{"a1", WriteRefused}, {"b1", Fit}},
            {">b1", ">a1"}},
           {"and never replaces another such", 1, {"a1"}, {{"a1", WriteRefused}, {"b1", WriteRefused}}, {}},
           {"zero replicas empties the pool", 0, {"a1"}, {{"a1", Fit}}, {"a1>"}},
       }) {
    Candidates candidates;
    for (const auto& [name, standing] : story.candidates) {
      candidates[name] = {standing, name.substr(0, 1), story.members.contains(name)};
    }
    const auto used = [&](const std::string& name) { return story.used_by_others.contains(name); };
    std::vector<std::string> moves;
    for (const Move& move : choose_moves(story.members, candidates, story.replicas, used)) {
      moves.push_back(move.from + ">" + move.to);
    }
    EXPECT_EQ(moves, story.moves) << story.rule;
  }
}

}  // namespace
}  // namespace lbo::loadbalancer
