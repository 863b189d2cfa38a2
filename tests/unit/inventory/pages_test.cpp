#include <vector>

#include "operator/inventory/bad_request.hpp"
#include "operator/inventory/page_check.hpp"
#include "operator/inventory/redirect.hpp"
#include "tests/unit/inventory/support.hpp"

namespace lbo::inventory {
namespace {

std::string netbox_page(std::string_view count, std::string_view next, const std::vector<int>& ids) {
  std::string results;
  for (const int id : ids) results += std::format(R"({{"id":{0},"name":"n{0}","rack":null}},)", id);
  return std::format(R"({{"count":{},"results":[{}],"next":{}}})", count, results, next);
}

/// The number of hosts, or what is wrong with the pages.
std::string read_netbox(const std::vector<std::string>& pages) {
  const auto inventory = inventory_with(R"("format":"netbox","fields":{"labels":{"rack":"rack.name"}})");
  document::Reader reader(Format::Json, inventory.fields,
                          [&](std::string_view key) { return inventory.forbids(key); });
  PageCheck check(true);
  for (const std::string& bytes : pages) {
    const auto page = reader.add_page(bytes);
    if (!page) return page.error();
    if (const auto problem = check.add(*page)) return *problem;
  }
  return std::to_string(std::move(reader).finish().value().hosts.size());
}

TEST(Pages, MakeOneListOnlyIfTheyAddUp) {
  const std::string first = netbox_page("3", R"("?p=2")", {1, 2});
  EXPECT_EQ(read_netbox({first, netbox_page("3", "null", {3})}), "3");
  EXPECT_EQ(read_netbox({netbox_page("0", "null", {})}), "0");
  EXPECT_THAT(read_netbox({first, netbox_page("4", "null", {3, 4})}), HasSubstr("changed from 3 to 4"));
  EXPECT_THAT(read_netbox({first, netbox_page("3", "null", {})}),
              HasSubstr("count is 3, but the pages hold 2"));
  EXPECT_THAT(read_netbox({first, netbox_page("3", R"("?p=3")", {})}), HasSubstr("the pages hold 2"));
  EXPECT_THAT(read_netbox({first, netbox_page("3", R"("?p=3")", {3, 4})}), HasSubstr("the pages hold 4"));
  EXPECT_THAT(read_netbox({first, netbox_page("3", "null", {2})}), HasSubstr("on two pages"));
  EXPECT_THAT(read_netbox({first, first}), HasSubstr("loop"));
  EXPECT_THAT(read_netbox({R"({"results":[],"next":null})"}), HasSubstr("no count"));
  EXPECT_THAT(read_netbox({first, netbox_page("null", "null", {})}), HasSubstr("no count"));
  const std::string by_cursor = netbox_page("null", R"("?start=3")", {1, 2});
  EXPECT_EQ(read_netbox({by_cursor, netbox_page("null", "null", {3})}), "3");
  EXPECT_THAT(read_netbox({by_cursor, netbox_page("null", "null", {2})}), HasSubstr("on two pages"));
  EXPECT_THAT(read_netbox({netbox_page("1", "{}", {1})}), HasSubstr("spec.fields.next"));
}

TEST(Pages, ThatNeverEndAreRefused) {
  PageCheck check(false);
  for (std::size_t page = 1; page < kMaxPages; ++page)
    ASSERT_EQ(check.add({.next = std::to_string(page)}), std::nullopt);
  EXPECT_THAT(check.add({.next = "more"}).value_or(""), HasSubstr("over 2000 pages"));
}

TEST(Pages, ALongLinkIsKeptWhole) {
  const std::string link = "?cursor=" + std::string(2000, 'x');
  document::Reader reader(Format::Yaml, {.items = "hosts", .next = "links.next"}, nullptr);
  EXPECT_EQ(reader.add_page("hosts: []\nlinks:\n  next: '" + link + "'\n").value().next, link);
}

TEST(Pages, ALinkMustStayAtTheFirstOrigin) {
  const Hop first = Hop::first("https://netbox.example/api/devices/?role=a");
  EXPECT_EQ(first.linked("?offset=50", first.origin), (Hop{first.origin, "/api/devices/?offset=50", true}));
  EXPECT_EQ(first.linked("https://NETBOX.example:443/b", first.origin), (Hop{first.origin, "/b", true}));
  EXPECT_THAT(first.linked("http://netbox.example/?key=hunter2", first.origin).error(),
              testing::AllOf(HasSubstr("http://netbox.example:80"), testing::Not(HasSubstr("hunter2"))));
  EXPECT_FALSE(first.linked("https://netbox.example@other.example/", first.origin));
}

TEST(Pages, NetBoxsLinkGivesOnlyItsQuery) {
  const Hop first = Hop::first("https://netbox.example/prefix/api/devices/?role=a");
  EXPECT_EQ(first.with_query_of("http://netbox:8080/api/devices/?role=a%26b&offset=50#x"),
            (Hop{first.origin, "/prefix/api/devices/?role=a%26b&offset=50", true}));
  EXPECT_FALSE(first.with_query_of("https://netbox.example/api/devices/"));
}

TEST(NetBox, OnePathReadsAChoiceInEitherForm) {
  const auto inventory = inventory_with(
      R"("format":"netbox","fields":{"labels":{"a":"custom_fields.tier","b":"custom_fields.tier.value","c-*":"custom_fields.uses"}})");
  for (const char* fields :
       {R"("tier":"gold","uses":["db"])",
        R"("tier":{"value":"gold","label":"Gold"},"uses":[{"value":"db","label":"DB"}])"}) {
    EXPECT_EQ(
        outline(Format::Json, std::format(R"({{"results":[{{"name":"n","custom_fields":{{{}}}}}]}})", fields),
                inventory),
        "n{a=gold b=gold c-db=true}");
  }
}

TEST(BadRequest, ItsCauseIsShownWithoutCredentials) {
  const auto cause = [](std::string body) {
    return bad_request_cause(std::move(body), {"/hosts?key=hunter%402&depth=1&bare-key"}, "Token abcdef");
  };
  EXPECT_EQ(cause(R"({"exclude":["Unknown filter field"],"time":"12:00"})"), "exclude: Unknown filter field");
  EXPECT_EQ(cause(R"({"key":["hunter@2 is not\n1 of them"],"bare-key":["no"],"detail":"abcdef at /hosts"})"),
            "key: ... is not 1 of them; ...: no; ... at ...");
  EXPECT_EQ(cause("<html>hunter@2</html>"), "");
}

TEST(AuthScheme, IsBearerExceptForNetBoxsOlderTokens) {
  const auto header = [](std::string_view format, std::string_view scheme, std::string_view token) {
    const auto inventory = inventory_from_spec(std::format(
        R"({{"format":"{}","source":{{"http":{{"url":"https://a.example","authScheme":"{}"}}}},"fields":{{"labels":{{"a":"b"}}}}}})",
        format, scheme));
    return inventory.invalid.value_or(std::get<api::HttpSource>(inventory.source).authorization(token));
  };
  EXPECT_EQ(header("json", "", "abc"), "Bearer abc");
  EXPECT_EQ(header("json", "Token", "abc"), "Token abc");
  EXPECT_EQ(header("netbox", "", "abc"), "Token abc");
  EXPECT_EQ(header("netbox", "", "nbt_a.b"), "Bearer nbt_a.b");
  EXPECT_EQ(header("netbox", "Bearer", "abc"), "Bearer abc");
  EXPECT_THAT(header("json", "a\\nb", "abc"), HasSubstr("spec.source.http.authScheme"));
}

}  // namespace
}  // namespace lbo::inventory
