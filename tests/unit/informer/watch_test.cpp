#include <gmock/gmock.h>

#include "informer/line_framer.hpp"
#include "informer/watch_event.hpp"
#include "informer/watch_policy.hpp"
#include "tests/unit/informer/thing.hpp"

namespace informer {
namespace {

using namespace std::chrono_literals;
using Action = WatchPolicy::Action;

kube::Result<WatchEvent> event_from(std::string line) {
  kube::JsonParser parser;
  return read_watch_event(parser, line,
                          [](kube::JsonValue json) { return std::make_shared<Thing>(Thing::decode(json)); });
}

kube::Error status_error(int code) {
  return {.kind = kube::Error::Kind::Status, .code = code};
}

TEST(LineFramer, LinesDoNotDependOnHowTheBytesArrive) {
  const std::string_view stream = "one\n\ntwo words\nthree\ntorn";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    LineFramer framer(9);
    std::vector<std::string> lines;
    for (std::size_t at = 0; at < stream.size(); at += size) {
      std::string_view piece = stream.substr(at, size);
      while (framer.next(piece) == LineFramer::Found::Line) lines.push_back(framer.line());
    }
    EXPECT_THAT(lines, testing::ElementsAre("one", "two words", "three")) << size;
  }
}

TEST(LineFramer, RefusesALongLineBeforeItEnds) {
  std::string_view bytes = "0123456789";
  EXPECT_EQ(LineFramer(9).next(bytes), LineFramer::Found::TooLong);
}

TEST(WatchEvent, KeysMayComeInAnyOrder) {
  const auto event =
      event_from(R"({"object":{"metadata":{"resourceVersion":"5","name":"a"}},"type":"DELETED"})");
  ASSERT_TRUE(event);
  EXPECT_EQ(event->type, WatchEvent::Type::Deleted);
  EXPECT_EQ(event->object->name, "a");
  EXPECT_TRUE(event_from(R"({"object":{"kind":"Status","code":410},"type":"ERROR"})").error().gone());
}

TEST(WatchEvent, WhatIsNoEventIsMalformed) {
  for (const char* line : {"{", "[]", "7", R"({"type":"ADDED"})",
                           R"({"type":"ADDED","object":{"metadata":{"resourceVersion":"1"}}})",
                           R"({"type":"NEW","object":{"metadata":{"name":"a","resourceVersion":"1"}}})",
                           R"({"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"1"}}} {})"}) {
    EXPECT_EQ(event_from(line).error_or(kube::Error()).kind, kube::Error::Kind::Malformed) << line;
  }
}

TEST(Json, NestingIsLimitedInWhatIsReadAndFreeInWhatIsSkipped) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(kube::parse_json(nested(64)));
  EXPECT_THAT(kube::parse_json(nested(65)).error_or(""), testing::HasSubstr("deeper than 64"));
  EXPECT_TRUE(event_from(R"({"type":"ADDED","object":{"junk":)" + nested(100000) +
                         R"(,"metadata":{"name":"a","resourceVersion":"1"}}})"));
}

TEST(WatchPolicy, ResumesUnlessTheVersionOrTheStreamIsInDoubt) {
  const kube::Error broken{.kind = kube::Error::Kind::Network};
  const kube::Error garbled{.kind = kube::Error::Kind::Malformed};
  for (const auto& [error, action] : std::initializer_list<std::pair<std::optional<kube::Error>, Action>>{
           {std::nullopt, Action::Watch},
           {broken, Action::Watch},
           {status_error(429), Action::Watch},
           {status_error(410), Action::List},
           {status_error(403), Action::List},
           {garbled, Action::List},
       }) {
    const auto next = WatchPolicy(1).after_watch({.error = error, .lasted = 30s});
    EXPECT_EQ(next.action, action);
    EXPECT_EQ(next.delay, 0s);
  }
}

TEST(WatchPolicy, BackoffGrowsWithJitterUntilAWatchLasts) {
  WatchPolicy policy(1);
  std::set<WatchPolicy::Duration> delays;
  WatchPolicy::Duration ceiling = WatchPolicy::kFirstBackoff;
  for (int i = 0; i < 20; ++i, ceiling = std::min(ceiling * 2, WatchPolicy::kLongestBackoff)) {
    EXPECT_EQ(policy.after_list(std::nullopt).action, Action::Watch);
    const auto delay = policy.after_watch({.error = status_error(403)}).delay;
    EXPECT_LE(delay, ceiling);
    EXPECT_GT(delay, ceiling / 2);
    delays.insert(delay);
  }
  EXPECT_EQ(delays.size(), 20);
  policy.after_watch({.lasted = 5s});
  EXPECT_LE(policy.after_list(status_error(500)).delay, WatchPolicy::kFirstBackoff);
}

TEST(WatchPolicy, WatchesThatCloseAtOnceWaitAndThenFallBackOnLists) {
  WatchPolicy policy(1);
  for (const Action action : {Action::Watch, Action::Watch, Action::List}) {
    const auto next = policy.after_watch({.lasted = 1ms});
    EXPECT_EQ(next.action, action);
    EXPECT_GT(next.delay, 100ms);
  }
}

}  // namespace
}  // namespace informer
