#include <boost/json/value.hpp>
#include <gmock/gmock.h>

#include "informer/http/text.hpp"
#include "informer/kube/json.hpp"
#include "informer/kube/time.hpp"
#include "operator/api/condition.hpp"
#include "operator/api/merge_patch.hpp"
#include "operator/api/text.hpp"
#include "operator/runtime/log_deduplicator.hpp"

namespace lbo::api {
namespace {

using namespace std::chrono_literals;
using namespace kube;
using http::bounded_text;
using http::escape_controls;

TEST(Duration, ReadsGosSyntax) {
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_duration("1h30m5s"), 1h + 30min + 5s);
  EXPECT_EQ(parse_duration("1.5m"), 90s);
  EXPECT_EQ(parse_duration(".3s"), 300ms);
  for (const char* text :
       {"", "30", "s", "-1s", "1d", "1 s", "1.2.3s", "1e3s", "99999999999999999999h", "87000h87000h"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
  EXPECT_EQ(format_duration(90s + 5ms), "1m30s5ms");
}

TEST(Time, IsWrittenAsTheServerWantsIt) {
  const Time time = *parse_time("2026-03-04T05:06:07Z");
  EXPECT_EQ(format_time(time + 999ms), "2026-03-04T05:06:07Z");
  EXPECT_EQ(format_micro_time(time + 1500ns), "2026-03-04T05:06:07.000001Z");
  EXPECT_EQ(parse_time("2026-03-04T05:06:07.123456Z"), time);
  for (const char* text : {"", "yesterdayZ", "0001-01-01T00:00:00Z", "9999-01-01T00:00:00Z"}) {
    EXPECT_FALSE(parse_time(text));
  }
}

TEST(Text, IsCutBetweenCharactersAndMadeValid) {
  EXPECT_EQ(bounded_text("ééé", 6), "ééé");
  EXPECT_EQ(bounded_text("éééé", 6), "é...");
  EXPECT_EQ(bounded_text("a\xff"
                         "b\xc3",
                         20),
            "a\uFFFDb\uFFFD");
}

TEST(Text, CannotForgeALineOrDriveATerminal) {
  EXPECT_EQ(escape_controls("a\nb\r\x1b[0m\u2028\u0085é"), R"(a\nb\u000d\u001b[0m\u2028\u0085é)");
}

TEST(MergePatch, HoldsOnlyWhatDiffers) {
  const auto object = [](const char* text) { return informer::kube::parse_json(text)->as_object(); };
  EXPECT_EQ(merge_patch_between(object(R"({"same":1,"gone":2,"list":[1,2],"map":{"same":1,"gone":2}})"),
                                object(R"({"same":1,"new":3,"list":[1],"map":{"same":1}})")),
            object(R"({"gone":null,"new":3,"list":[1],"map":{"gone":null}})"));
}

TEST(Conditions, TransitionTimeMovesOnlyWithTheStatus) {
  const Time start = *parse_time("2026-01-01T00:00:00Z");
  const boost::json::object old{{"conditions", conditions_json({{"Ready", {false, "A", ""}}}, {}, 1, start)}};
  const auto since = [&](bool ok) {
    return conditions_json({{"Ready", {ok, "B", ""}}}, old, 2, start + 1h)[0].at("lastTransitionTime");
  };
  EXPECT_EQ(since(false), "2026-01-01T00:00:00Z");
  EXPECT_EQ(since(true), "2026-01-01T01:00:00Z");
}

TEST(LogDeduplicator, RepeatIsHeldBackAndCountedInTheNextWindow) {
  log::LogDeduplicator deduplicator;
  const std::chrono::steady_clock::time_point start;
  EXPECT_EQ(deduplicator.admit("cache", "refused", start), 0);
  EXPECT_EQ(deduplicator.admit("cache", "refused", start + 1s), std::nullopt);
  EXPECT_EQ(deduplicator.admit("cache", "refused", start + 59s), std::nullopt);
  EXPECT_EQ(deduplicator.admit("other", "refused", start + 59s), 0);
  EXPECT_EQ(deduplicator.admit("cache", "refused", start + 60s), 2);
}

TEST(LogDeduplicator, ThousandNodesThatFailAlikeMakeAFewLines) {
  log::LogDeduplicator deduplicator;
  std::size_t shown = 0;
  for (int node = 0; node < 1000; ++node)
    shown += deduplicator.admit("node", std::to_string(node), {}) ? 1 : 0;
  EXPECT_EQ(shown, log::LogDeduplicator::kLinesPerWindow);
}

}  // namespace
}  // namespace lbo::api
