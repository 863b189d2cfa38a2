#include "operator/inventory/redirect.hpp"
#include "tests/unit/inventory/support.hpp"

namespace lbo::inventory {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Labels, ABadKeyOrValueIsReportedAndTheOthersApply) {
  constexpr std::string_view kBytes =
      "hostname,rack,bad key,kubernetes.io/os,loadbalance.caicloud.io/x,zone\nNode-1,two "
      "words,a,b,c,x\n,r9,,,,\n";
  EXPECT_EQ(outline(Format::Csv, kBytes), "node-1{zone=x rack=?}");
  EXPECT_THAT(read_with_defaults(Format::Csv, kBytes)->problems.sample,
              ElementsAre(FieldsAre("Node-1", "rack", HasSubstr("\"two words\" is invalid")),
                          FieldsAre("Node-1", "bad key", HasSubstr("a key's name")),
                          FieldsAre("Node-1", "kubernetes.io/os", HasSubstr("allowedPrefixes")),
                          FieldsAre("Node-1", "loadbalance.caicloud.io/x", HasSubstr("reserved")),
                          FieldsAre("", "", HasSubstr("line 3 has no hostname"))));
}

TEST(Labels, AKeyGivenTwiceIsUsedOnlyIfTheValuesAgree) {
  EXPECT_EQ(outline(Format::Csv, "hostname,rack,rack,rack\na,1,1,\nb,1,2,1\n"), "a{rack=1} b{rack=?}");
}

TEST(Labels, AListOrAMapIsNoValue) {
  EXPECT_EQ(outline(Format::Yaml, "- {hostname: a, labels: {disks: [1], os: {v: 1}}}\n"), "a{disks=? os=?}");
}

TEST(Labels, DuplicateHostsThatDisagreeAreDisputedInAnyOrder) {
  EXPECT_EQ(outline(Format::Csv, "hostname,rack\na,1\nb,1\nA,2\na,1\n"), "a? b{rack=1}");
  EXPECT_EQ(outline(Format::Csv, "hostname,rack\na,\na,1\n"), "a?");
}

TEST(Labels, ProblemsAreAllCountedButOnlySampled) {
  const auto problems =
      read_with_defaults(Format::Csv, "hostname,rack\n" + numbered("h{0},?\n", 50))->problems;
  EXPECT_EQ(problems.count, 50U);
  EXPECT_EQ(problems.sample.size(), 20U);
}

TEST(AllowedPrefixes, KubernetesKeysMustBeListedByTheirWholeDomain) {
  const auto open = inventory_with();
  EXPECT_FALSE(open.forbids("rack"));
  EXPECT_FALSE(open.forbids("notkubernetes.io/rack"));
  EXPECT_TRUE(open.forbids("topology.kubernetes.io/zone"));
  EXPECT_TRUE(open.forbids("k8s.io/x"));

  const auto listed = inventory_with(R"("allowedPrefixes":["topology.kubernetes.io/","node","load"])");
  EXPECT_FALSE(listed.forbids("topology.kubernetes.io/zone"));
  EXPECT_FALSE(listed.forbids("node-class"));
  EXPECT_TRUE(listed.forbids("rack"));
  EXPECT_TRUE(listed.forbids("node-role.kubernetes.io/control-plane"));
  EXPECT_TRUE(listed.forbids("loadbalance.caicloud.io/web.public"));
}

TEST(InventorySpec, HasTheDocumentedDefaults) {
  const auto inventory = inventory_from_spec(R"({"source":{"http":{"url":"https://cmdb.example/hosts"}}})");
  EXPECT_EQ(inventory.invalid, std::nullopt);
  EXPECT_EQ(inventory.format, "json");
  EXPECT_EQ(inventory.interval, std::chrono::seconds(30));
  EXPECT_FALSE(inventory.match_short_names);
  EXPECT_EQ(inventory.max_removals.to_string(), "20%");
}

TEST(InventorySpec, AWrongFieldIsNamed) {
  for (const std::string field : {R"("format":"xml")", R"("interval":"0s")", R"("interval":30)",
                                  R"("matchBy":"ip")", R"("maxRemovals":"101%")", R"("allowedPrefixes":[""])",
                                  R"("allowedPrefixes":["loadbalance.caicloud.io/"])"}) {
    EXPECT_THAT(inventory_with(field).invalid.value_or(""),
                HasSubstr("spec." + field.substr(1, field.find('"', 1) - 1)));
  }
}

TEST(InventorySpec, AWrongSourceIsNamedWithoutQuotingItsUrl) {
  for (const std::string_view source : {
           "{}",
           R"({"http":{"url":"http://a.example"},"configMap":{"name":"a","key":"b"}})",
           R"({"configMap":{"name":"../a","key":"b"}})",
           R"({"configMap":{"name":"a"}})",
           R"({"http":{"url":"ftp://a.example/?hunter2"}})",
           R"({"http":{"url":"https://me:hunter2@a.example/"}})",
           R"({"http":{"url":"https://a.example/a b?hunter2"}})",
           R"({"http":{"url":"https://a.example:99999/?hunter2"}})",
           R"({"http":{"url":"https://a.example","tokenSecretRef":{"key":"b"}}})",
       }) {
    const auto problem = inventory_from_spec(std::format(R"({{"source":{}}})", source)).invalid.value_or("");
    EXPECT_THAT(problem, testing::AllOf(HasSubstr("spec.source"), testing::Not(HasSubstr("hunter2"))))
        << source;
  }
}

TEST(Redirect, TheTokenStaysWithItsSchemeHostAndPort) {
  const Hop first = Hop::first("HTTPS://CMDB.example/v1/hosts?a=b#top");
  EXPECT_EQ(first, (Hop{"https://cmdb.example:443", "/v1/hosts?a=b", true}));
  EXPECT_EQ(first.redirected("../v2/all"), (Hop{"https://cmdb.example:443", "/v2/all", true}));
  EXPECT_EQ(first.redirected("https://cmdb.example:443?c"), (Hop{"https://cmdb.example:443", "/?c", true}));
  EXPECT_EQ(first.redirected("https://cmdb.example:8443/"), (Hop{"https://cmdb.example:8443", "/", false}));
  EXPECT_EQ(first.redirected("//cmdb.example@other.example/"),
            (Hop{"https://other.example:443", "/", false}));
}

TEST(Redirect, TheTokenDoesNotComeBackAfterADetour) {
  const auto back =
      Hop::first("https://a.example").redirected("https://b.example")->redirected("https://a.example");
  EXPECT_EQ(back, (Hop{"https://a.example:443", "/", false}));
}

TEST(Redirect, NeverLeadsDownToHttpOrOutOfIt) {
  const Hop first = Hop::first("https://a.example");
  EXPECT_THAT(first.redirected("http://a.example:443/").error(), HasSubstr("from https to http"));
  for (const std::string_view location : {"", "file:///hosts.csv", "https://", "a b"}) {
    EXPECT_FALSE(first.redirected(location)) << location;
  }
}

}  // namespace
}  // namespace lbo::inventory
