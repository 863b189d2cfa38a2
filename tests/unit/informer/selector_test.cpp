#include "informer/kube/selector.hpp"

#include <gmock/gmock.h>

#include "informer/kube/labels.hpp"

namespace informer::kube {
namespace {

TEST(Selector, MatchesAsKubernetesDoes) {
  const Labels labels{{"tier", "edge"}, {"example.com/empty", ""}, {"index", "in"}};
  for (const auto& [text, matches] : std::initializer_list<std::pair<const char*, bool>>{
           {"", true},
           {"tier=edge", true},
           {" tier == edge ", true},
           {"tier=core", false},
           {"tier!=edge", false},
           {"absent!=x", true},
           {"tier in (core, edge)", true},
           {"absent in (x)", false},
           {"tier notin (core,edge)", false},
           {"absent notin (x)", true},
           {"tier,!absent", true},
           {"tier,absent", false},
           {"!tier", false},
           {"example.com/empty=", true},
           {"absent=", false},
           {"index in (in)", true},
       }) {
    const auto selector = Selector::parse(text);
    ASSERT_TRUE(selector) << text << ": " << selector.error();
    EXPECT_EQ(selector->matches(labels), matches) << text;
    EXPECT_EQ(Selector::parse(selector->to_string()), selector) << text;
  }
}

TEST(Selector, RefusalSaysWhatWasExpected) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"a=b,", "expected a label key at the end"},
           {"a in b", "expected '('"},
           {"a in (b", "expected ')'"},
           {"a=b c", R"(before "c")"},
           {"a>1", R"(before ">1")"},
           {"a=b&c", R"(value "b&c")"},
           {"Example.com/a", "lower-case DNS name"},
       }) {
    EXPECT_THAT(Selector::parse(text).error_or("accepted"), testing::HasSubstr(cause)) << text;
  }
}

TEST(LabelSyntax, HasTheServersLimits) {
  EXPECT_FALSE(label_key_problem(std::string(253, 'p') + "/" + std::string(63, 'N')));
  for (const std::string& key : {std::string(64, 'a'), std::string(254, 'p') + "/a"}) {
    EXPECT_TRUE(label_key_problem(key));
  }
  for (const char* key : {"", "/a", "a/", "a/b/c", "-a", "a..b/c", "a b"}) {
    EXPECT_TRUE(label_key_problem(key)) << key;
  }
  EXPECT_FALSE(label_value_problem(""));
  for (const char* value : {"a.", "a/b", "é"}) EXPECT_TRUE(label_value_problem(value)) << value;
}

TEST(Labels, EqualTextIsStoredOnceAndFreedWithItsLastHolder) {
  const std::size_t before = Symbol::pool_size();
  {
    const std::vector<Labels> many(100, Labels{{"only-here", "and-here"}});
    EXPECT_EQ(many.back(), (Labels{{"only-here", "and-here"}}));
    EXPECT_EQ(Symbol::pool_size(), before + 2);
  }
  EXPECT_EQ(Symbol::pool_size(), before);
}

}  // namespace
}  // namespace informer::kube
