#include "informer/kube/call.hpp"

#include <gmock/gmock.h>

#include "informer/kube/throttle.hpp"

namespace informer::kube {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;

constexpr Resource kPods{"v1", "pods", "Pod", true};
constexpr Resource kWidgets{"example.com/v1", "widgets", "Widget", false};

TEST(Call, EscapesNamesAndParameters) {
  const Call call{.target = {kPods, "web", "a?b #", "status"},
                  .parameters = {{"q", "a=b,c+d&e;"}, {"empty", ""}}};
  EXPECT_EQ(to_request(call, "/k8s").value().target,
            "/k8s/api/v1/namespaces/web/pods/a%3Fb%20%23/status?q=a%3Db%2Cc%2Bd%26e%3B");
}

TEST(Call, RefusesANameThatWouldChangeThePath) {
  for (const char* name : {"", ".", "..", "a/b", "a%2Fb"}) {
    EXPECT_EQ(to_request({.verb = Verb::Delete, .target = {kPods, "web", name}}, "").error().code, 400)
        << name;
    EXPECT_EQ(to_request({.verb = Verb::Delete, .target = {kPods, name, "a"}}, "").error().code, 400) << name;
  }
}

TEST(Call, AsksForMetadataInTheFormThatTheVerbNeeds) {
  const auto accept = [](Verb verb) {
    return to_request({.verb = verb, .target = {kPods}, .options = {.detail = Detail::Metadata}}, "")
        ->headers[0]
        .second;
  };
  EXPECT_THAT(accept(Verb::List), HasSubstr("as=PartialObjectMetadataList;"));
  EXPECT_THAT(accept(Verb::Watch), HasSubstr("as=PartialObjectMetadata;"));
}

TEST(Refusal, NamesTheMissingGrantOnlyWhenRbacSaidNo) {
  const Call call{.verb = Verb::Patch, .target = {kPods, "web", "a", "status"}};
  EXPECT_THAT(
      refusal(call, {403, {}, R"({"message":"User \"u\" cannot patch it"})"}, "").message,
      EndsWith(
          R"(grant the verb "patch" on "pods/status" in the API group "" with a Role in the namespace web)"));
  EXPECT_EQ(refusal(call, {403, {}, R"({"message":"denied by policy"})"}, "").message,
            "patch pods/status web/a: denied by policy");
}

TEST(Refusal, BlamesTheCrdOnlyForACustomCollection) {
  const auto message = [](Verb verb, const Target& target) {
    return refusal({.verb = verb, .target = target}, {404, {}, "not found\n"}, "apply it").message;
  };
  EXPECT_EQ(message(Verb::List, {kWidgets}),
            "list widgets: HTTP 404: not found; the CRD widgets.example.com is missing: apply it");
  EXPECT_THAT(message(Verb::Get, {kWidgets, "", "a"}), EndsWith("not found"));
  EXPECT_THAT(message(Verb::List, {{"events.k8s.io/v1", "events"}}), EndsWith("not found"));
}

TEST(ErrorFromStatus, ReadsAStatusAndKeepsItOnOneLine) {
  const Error error = error_from_status(
      200,
      R"({"details":{"causes":[{"reason":"R","field":"f"}]},"message":"a\nb","reason":"Expired","code":410})");
  EXPECT_TRUE(error.gone());
  EXPECT_EQ(error.reason, "Expired");
  EXPECT_EQ(error.message, "a b");
  EXPECT_EQ(error.causes.at(0).field, "f");
  EXPECT_EQ(error_from_status(502, R"({"code":404,)").code, 502);
}

TEST(RetryDelay, NeedsWholeSecondsOnA429Or5xx) {
  const auto delay = [](int status, const char* value) {
    return retry_delay({status, {{"retry-after", value}}});
  };
  EXPECT_EQ(delay(429, "3"), 3s);
  EXPECT_EQ(delay(504, "1"), 1s);
  EXPECT_FALSE(delay(409, "1"));
  for (const char* value : {"", "-1", "1.5", "99999999999", "Fri, 31 Dec 1999"}) {
    EXPECT_FALSE(delay(429, value)) << value;
  }
}

TEST(YamlSafe, RewritesWhatTheServersYamlParserRefusesOrAlters) {
  EXPECT_EQ(yaml_safe(R"({"a":"\/\ud83d\ude00\u007f\u0085\u2028\uffffé\n"})"),
            R"({"a":"/😀\u007f\u0085\u2028\uffffé\n"})");
}

TEST(Throttle, AllowsABurstThenPacesAndRefills) {
  Throttle throttle(10, 2);
  const http::Deadline now(1h);
  EXPECT_EQ(throttle.reserve(now, now + 1s), now);
  EXPECT_EQ(throttle.reserve(now, now + 1s), now);
  EXPECT_FALSE(throttle.reserve(now, now + 50ms));
  EXPECT_EQ(throttle.reserve(now, now + 1s), now + 100ms);
  EXPECT_EQ(throttle.reserve(now, now + 1s), now + 200ms);
  EXPECT_EQ(throttle.reserve(now + 1s, now + 2s), now + 1s);
}

}  // namespace
}  // namespace informer::kube
