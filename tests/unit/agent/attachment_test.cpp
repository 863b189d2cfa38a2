#include "operator/agent/core/attachment.hpp"

#include <gmock/gmock.h>

#include "tests/unit/agent/support.hpp"

namespace lbo::agent {
namespace {

using addresses::Problem;
using testing::HasSubstr;

class Attaching : public testing::Test {
 protected:
  Placement placed(std::string_view vip, const std::string& interface = "") {
    group.addresses = {ip(vip)};
    group.interface = interface;
    return place(group, bgp, network, allowed);
  }
  Attachment attached(std::string_view vip, const std::string& interface = "") {
    return placed(vip, interface).attachment.value();
  }
  Refusal refusal(std::string_view vip, const std::string& interface = "") {
    return placed(vip, interface).refusal.value();
  }

  addresses::Group group;
  bool bgp = false;
  std::vector<net::Cidr> allowed{cidr("198.51.100.0/24"), cidr("203.0.113.0/24"), cidr("2001:db8::/32")};
  HostNetwork network{
      .interfaces =
          {{1, "tun0", std::nullopt, true, {cidr("203.0.113.1/24")}},
           {2, "eth0", mac(2), true, {cidr("198.51.100.11/24"), cidr("fe80::2/64"), cidr("2001:db8::11/64")}},
           {3, "eth1", mac(3), true, {cidr("198.51.100.193/26"), cidr("fe80::3/64")}},
           {4, "eth2", mac(4), true, {}, "", 3},
           {5, "vlan7", mac(5), true, {}, "vlan"}},
      .default_v4 = 2};
};

TEST_F(Attaching, TakesTheNarrowestSubnetOrTheInterfaceThatIsNamed) {
  EXPECT_EQ(attached("198.51.100.50"), (Attachment{2, mac(2), ip("198.51.100.11"), ip("198.51.100.11")}));
  EXPECT_EQ(attached("198.51.100.200").interface, 3);
  EXPECT_EQ(attached("198.51.100.200", "eth0").interface, 2);
  EXPECT_EQ(attached("203.0.113.5", "default").self, ip("198.51.100.11"));
  EXPECT_EQ(attached("2001:db8:1::5", "eth0").self, ip("2001:db8::11"));
  EXPECT_EQ(attached("2001:db8:1::5", "eth1"), (Attachment{3, mac(3), ip("fe80::3"), ip("2001:db8::11")}));
}

TEST_F(Attaching, RefusesWhatIsNotOurs) {
  EXPECT_EQ(refusal("192.0.2.1").problem, Problem::NotAllowed);
  EXPECT_EQ(refusal("198.51.100.255").problem, Problem::NotAllowed);
  EXPECT_EQ(refusal("2001:db8::").problem, Problem::NotAllowed);
  EXPECT_EQ(refusal("198.51.100.193", "eth0").problem, Problem::OwnAddress);
}

TEST_F(Attaching, NamesTheRemedyForEachLinkThatCannotServe) {
  EXPECT_THAT(refusal("203.0.113.5").detail, HasSubstr("a name, or default"));
  EXPECT_THAT(refusal("203.0.113.5", "tun0").detail, HasSubstr("announce: BGP"));
  EXPECT_THAT(refusal("203.0.113.5", "eth2").detail, HasSubstr("interface to eth1"));
  EXPECT_THAT(refusal("203.0.113.5", "vlan7").detail, HasSubstr("give each member one there"));
  EXPECT_THAT(refusal("203.0.113.5", "eth9").detail, HasSubstr("no interface eth9"));
  EXPECT_THAT(refusal("2001:db8:1::5", "default").detail, HasSubstr("no IPv6 default route"));
  network.interfaces[2].strict_rp_filter = true;
  EXPECT_EQ(placed("198.51.100.200").warnings.at(0).reason, "ReturnPath");
  network.interfaces[1].running = false;
  EXPECT_EQ(refusal("198.51.100.50").problem, Problem::LinkDown);
}

TEST_F(Attaching, WithBgpAnAddressNeedsNoSubnet) {
  bgp = true;
  EXPECT_EQ(attached("203.0.113.5").self, ip("198.51.100.11"));
  EXPECT_EQ(attached("2001:db8:1::5").self, ip("2001:db8::11"));
}

TEST_F(Attaching, InIpvsModeAServiceNeedsStrictArp) {
  group.services = true;
  network.interfaces.push_back({6, std::string(kIpvsInterface), mac(6), false, {cidr("198.51.100.50/32")}});
  EXPECT_EQ(refusal("198.51.100.50").problem, Problem::NoStrictArp);
  network.interfaces[1].strict_arp = true;
  EXPECT_FALSE(placed("198.51.100.50").refusal);
}

TEST_F(Attaching, OneBadAddressLeavesTheRestOfItsGroupUsable) {
  group.addresses = {ip("192.0.2.1"), ip("198.51.100.50"), ip("198.51.100.200")};
  const Placement placement = place(group, false, network, allowed);
  EXPECT_THAT(placement.usable, testing::ElementsAre(ip("198.51.100.50")));
  EXPECT_FALSE(placement.refusal);
  EXPECT_EQ(placement.faults.at(1).problem, Problem::OtherSegment);
}

TEST(Ranges, NeedAnAddressAndAPrefixThatFits) {
  for (const char* const text :
       {"", "192.0.2.0", "192.0.2.0/", "192.0.2.0/33", "192.0.2.0/-1", "x/8", "::/129", "::/1 "}) {
    EXPECT_FALSE(net::Cidr::parse(text)) << text;
  }
  EXPECT_TRUE(cidr("192.0.2.16/28").contains(ip("192.0.2.31")));
  EXPECT_FALSE(cidr("192.0.2.16/28").contains(ip("192.0.2.32")));
  EXPECT_FALSE(cidr("::/0").contains(ip("192.0.2.32")));
}

}  // namespace
}  // namespace lbo::agent
