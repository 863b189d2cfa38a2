#include <gmock/gmock.h>

#include "operator/agent/announce/bgp_sessions.hpp"

namespace lbo::agent {
namespace {

using testing::HasSubstr;
using testing::Not;

net::Ip bgp_ip(std::string_view text) {
  return net::Ip::parse(text).value_or(net::Ip());
}

net::Cidr bgp_cidr(const std::string& text) {
  return net::Cidr::parse(text).value();
}

BirdSession bird_session(std::string name, std::string password = "") {
  return {std::move(name),
          {.local_asn = 64512},
          {.neighbor = bgp_ip("198.18.1.1"), .source = bgp_ip("198.18.1.11")},
          std::move(password)};
}

std::string config_with(const std::vector<BirdSession>& sessions, const std::vector<BgpRoutes>& routes = {}) {
  return bird_config("edge-1", sessions, routes, {bgp_cidr("192.0.2.0/28"), bgp_cidr("2001:db8::/64")});
}

std::vector<MainRoute> rack_routes() {
  return {{bgp_cidr("::/0"), bgp_ip("fe80::1"), "eth1", 1},
          {bgp_cidr("0.0.0.0/0"), bgp_ip("198.18.2.1"), "eth1", 200},
          {bgp_cidr("0.0.0.0/0"), bgp_ip("198.18.1.1"), "eth0", 100},
          {bgp_cidr("198.18.1.0/24"), std::nullopt, "eth0", 0}};
}

TEST(BirdConfig, AnnouncesNothingOutsideTheAllowedRanges) {
  const std::string config =
      config_with({}, {{.addresses = {bgp_ip("192.0.2.15"), bgp_ip("192.0.2.16"), bgp_ip("2001:db8::1"),
                                      bgp_ip("2001:db8:1::1")}}});
  EXPECT_THAT(config, HasSubstr("route 192.0.2.15/32 "));
  EXPECT_THAT(config, HasSubstr("route 2001:db8::1/128 "));
  EXPECT_THAT(config, Not(HasSubstr("192.0.2.16")));
  EXPECT_THAT(config, Not(HasSubstr("2001:db8:1::1")));
}

TEST(BirdConfig, TakesOnlyNumbersForCommunities) {
  const BgpRoutes routes{
      .addresses = {bgp_ip("192.0.2.1")},
      .communities = {"1:2", "1:2:3", "7:65536", "7", "7:", "7:-1", "7:8)); evil", "7:7:7:7", ""}};
  EXPECT_THAT(config_with({}, {routes}),
              HasSubstr("blackhole { bgp_community.add((1,2)); bgp_large_community.add((1,2,3)); };"));
}

TEST(BirdConfig, UsersTextStaysText) {
  EXPECT_THAT(config_with({bird_session("evil { }")}), Not(HasSubstr("evil")));
  for (const char* password : {"a\"; evil \"", "a\nevil"}) {
    EXPECT_THAT(config_with({bird_session("router", password)}), Not(HasSubstr("protocol bgp")));
  }
  EXPECT_THAT(config_with({bird_session("router", "a;}\\")}), HasSubstr("password \"a;}\\\";\n"));
}

TEST(BirdConfig, ASessionsBlockDependsOnNothingElse) {
  const std::string alone = config_with({bird_session("router")});
  BirdSession other = bird_session("other");
  other.settings.bfd.emplace();
  EXPECT_THAT(config_with({other, bird_session("router")}, {{.addresses = {bgp_ip("2001:db8::1")}}}),
              HasSubstr(alone.substr(alone.find("protocol bgp"))));
}

TEST(BgpPath, GatewayIsTheBestDefaultRouteOfIpv4OrElseOfIpv6) {
  EXPECT_EQ(choose_path({}, rack_routes()), BgpPath{.neighbor = bgp_ip("198.18.1.1")});
  const BgpPath link_local{.neighbor = bgp_ip("fe80::1"), .interface = "eth1"};
  EXPECT_EQ(choose_path({}, {rack_routes().front()}), link_local);
  EXPECT_THAT(choose_path({}, {rack_routes().back()}).error_or(""), HasSubstr("no default gateway"));
}

TEST(BgpPath, ADistantNeighborNeedsMultihopUnlessItIsInternal) {
  bgp::SessionSettings settings{.address = bgp_ip("198.19.0.1"), .local_asn = 64512};
  EXPECT_THAT(choose_path(settings, rack_routes()).error_or(""), HasSubstr("set spec.multihop"));
  settings.asn = 64512;
  EXPECT_TRUE(choose_path(settings, rack_routes()).value().multihop);
  settings.address = bgp_ip("198.18.1.2");
  EXPECT_FALSE(choose_path(settings, rack_routes()).value().multihop);
}

TEST(BgpSessions, NoneStartsWithoutThePasswordThatWasAskedFor) {
  const std::vector<bgp::Peering> peerings{{.neighbor = "router", .has_password = true, .nodes = {"edge-1"}},
                                           {.neighbor = "elsewhere", .nodes = {"edge-2"}}};
  const auto find = [](const bgp::SessionSettings& settings) { return choose_path(settings, rack_routes()); };
  const SessionPlan waiting = plan_sessions(neighbors_of("edge-1", peerings, {}), find, true);
  EXPECT_TRUE(waiting.sessions.empty());
  EXPECT_EQ(waiting.refused.size(), 1);
  const SessionPlan plan =
      plan_sessions(neighbors_of("edge-1", peerings, {{"router", "hunter2"}}), find, true);
  ASSERT_EQ(plan.sessions.size(), 1);
  EXPECT_EQ(plan.sessions[0].password, "hunter2");
}

TEST(BgpSessions, OneThatKeepsFailingInOneWayKeepsItsReport) {
  const SessionPlan plan{.sessions = {bird_session("router")}};
  const auto first = session_reports(plan, {{.protocol = {"Active", "Socket: Connection refused"}}}, {}, {});
  EXPECT_EQ(session_reports(plan, {{.protocol = {"Connect", "Socket: Connection refused"}}}, {}, first),
            first);
  EXPECT_EQ(session_reports(plan, {{.protocol = {"Idle", "Received: Bad peer AS"}}}, {}, first).at(0).state,
            "Idle");
}

TEST(BgpSessions, AFamilyThatNoSessionCarriesIsNamed) {
  const BirdProtocolStatus status = read_protocol_status(
      "1006-  BGP state:          Established\n"
      "   Channel ipv4\n"
      "     State:          UP\n"
      "     Routes:         0 imported, 12 exported, 0 preferred\n"
      "   Channel ipv6\n"
      "     State:          DOWN\n"
      "0000 \n");
  const auto reports = session_reports({.sessions = {bird_session("router")}}, {{.protocol = status}},
                                       {{.addresses = {bgp_ip("2001:db8::1")}}}, {});
  EXPECT_TRUE(reports.at(0).established());
  EXPECT_EQ(reports.at(0).prefixes, 12);
  EXPECT_THAT(reports.at(0).last_error, HasSubstr("no session carries IPv6"));
}

TEST(BirdStatus, AReplyEndsWithItsLastCode) {
  for (const char* part :
       {"", "\n", "0002-Reading configuration\n", "1006-a\n 1234 b\n", "0003 Reconfigured"}) {
    EXPECT_FALSE(is_whole_reply(part)) << part;
  }
  EXPECT_TRUE(is_whole_reply("1006-a\n0000 \n"));
  EXPECT_EQ(error_in_reply("0002-Reading\n0003 Reconfigured\n"), std::nullopt);
  EXPECT_EQ(error_in_reply("0002-Reading\n8002 syntax error\n"), "syntax error");
}

}  // namespace
}  // namespace lbo::agent
