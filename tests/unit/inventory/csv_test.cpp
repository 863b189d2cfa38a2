#include "operator/inventory/document/text.hpp"
#include "tests/unit/inventory/support.hpp"

namespace lbo::inventory {
namespace {

std::string csv(std::string_view bytes) {
  return outline(Format::Csv, bytes);
}

constexpr std::string_view kTwoHosts = "a{rack=07 zone=x} b{rack=r2}";

TEST(Csv, FilesAsPeopleSaveThemReadAsTheCleanOne) {
  for (const std::string_view bytes : {
           "hostname,rack,zone\na,07,x\nb,r2,\n",
           "hostname,rack,zone\na,07,x\nb,r2,",
           "\uFEFFhostname,rack,zone\r\na,07,x\r\nb,r2,\r\n",
           "hostname,rack,zone\ra,07,x\rb,r2,\r",
           "hostname,rack,zone\r\r\na,07,x\r\r\nb,r2,\r\r\n\x1A",
           "hostname;rack;zone\na;07;x\nb;r2;\n",
           "sep=;\nhostname;rack;zone\na;07;x\nb;r2;\n",
           "hostname\track\tzone\na\t07\tx\nb\tr2\t\n",
           "\"hostname\";\"rack\";\"zone\"\n\"a\";\"07\";\"x\"\n\"b\";\"r2\";\"\"\n",
           "\nhostname,rack,zone\n\na,07,x\n,,\n  \nb,r2,\n,,\n",
           "Racks, May,,\n\"Exported\nby hand\"\n,,\nhostname,rack,zone\na,07,x\nb,r2,\n",
           "Hostname\nhostname;rack;zone\na;07;x\nb;r2;\n",
           "HostName,rack,zone\nA,07,x\nB.,r2,\n",
           " hostname , rack , zone \n a\u00A0, \" 07 \" ,\tx\n\u200Bb , r2 , \n",
           "zone,hostname,rack\nx,a,07\n,b,r2\n",
           ",hostname,rack,zone,,\n,a,07,x,,\n,b,r2,,,\n",
           "hostname,rack,zone\na,=\"07\",x\nb,r2\n",
           "hostname,rack,zone\na,07,x\n# c,r3,y\nhostname,rack,zone\nb,r2,\n",
           "hostname,rack,zone\nb,r2,\na,07,x\nA,07,x\n",
           "R\xE4ume \x80\nhostname,rack,zone\na\xA0,07,x\nb,r2,\n",
       }) {
    EXPECT_EQ(csv(bytes), kTwoHosts) << bytes;
    EXPECT_EQ(read_with_defaults(Format::Csv, bytes).value().problems.count, 0U) << bytes;
  }
}

TEST(Csv, Utf16IsReadInBothOrdersWithOrWithoutAMark) {
  for (const std::u16string_view mark : {u"\uFEFF", u""}) {
    std::string little;
    std::string big;
    for (const char16_t unit :
         std::u16string(mark) +
             u"R\u00E4ume \U0001F5C4 \xD800\r\nhostname\track\tzone\r\na\t07\tx\r\nb\tr2\t") {
      little += {static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
      big += {static_cast<char>(unit >> 8), static_cast<char>(unit & 0xFF)};
    }
    EXPECT_EQ(csv(little), kTwoHosts);
    EXPECT_EQ(csv(big), kTwoHosts);
    EXPECT_THAT(csv(little.substr(0, little.size() - 1)), refused_for("cut off"));
  }
}

TEST(Csv, Utf16KeepsWholePairsAndHalfAPairSpoilsOnlyItself) {
  const auto decoded = [](std::u16string_view units) {
    return document::decode_text(std::string(reinterpret_cast<const char*>(units.data()), 2 * units.size()));
  };
  EXPECT_EQ(decoded(u"a,\xD83D,\xDE00\n\U0001F5C4"), "a,\uFFFD,\uFFFD\n\U0001F5C4");
  EXPECT_EQ(decoded(u"ab\xD83D"), "ab\uFFFD");
  EXPECT_EQ(decoded(std::u16string_view(u"ab\0c", 4)), std::string_view("ab\0c", 4));
}

TEST(Csv, AByteThatIsNotUtf8NeverLeavesAValidValueBehind) {
  EXPECT_EQ(csv("hostname,site,city\na,Caf\xE9,Citt\u00E0\n"), "a{city=? site=?}");
}

TEST(Csv, WhatCannotBeReadIsRefusedWithItsCause) {
  using namespace std::string_view_literals;
  for (const auto& [bytes, cause] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"", "empty"},
           {"\uFEFF \r\n", "empty"},
           {"\xFF\xFE", "empty"},
           {"host,rack\na,r1\n", "no row has a column named hostname"},
           {"hostname,rack,Hostname\n", "two hostname columns"},
           {"hostname,rack\na,r1\nhostname,zone\nb,x\n", "lines 1 and 3 are two different headers"},
           {"hostname,rack\n\na,r1,extra\n", "line 3 has more cells"},
           {"hostname,rack,zone\na,r1,x\nb,r", "line 3 ends after 2 of 3 cells"},
           {"hostname,rack\na,\"r1\nb,r2\n", "line 2 opens a quote"},
           {"hostname,rack\na,\"r1\nb,\"r2\"\n", "line 2 has text after a closing quote"},
           {"hostname,rack\na;r1\nb;r2\n", "no host has a usable hostname: line 2"},
           {"hostname,rack\na,r1\n\0\0\0"sv, "NUL"},
           {"PK\x03\x04...", ".xlsx"},
           {"\x1F\x8B...", "gzip"},
           {"\n<!DOCTYPE html><html>", "login page"},
       }) {
    EXPECT_THAT(csv(bytes), refused_for(cause)) << bytes;
  }
}

TEST(Csv, AHeaderAloneIsAnEmptyList) {
  EXPECT_EQ(csv("hostname,rack\n"), "");
}

TEST(Csv, QuotesHideDelimitersAndLineEnds) {
  EXPECT_EQ(csv("hostname,note,rack\na,\"one, \"\"two\"\"\nthree\",r1\n"), "a{rack=r1 note=?}");
}

TEST(Csv, ALongCellNeverShrinksToAValidValue) {
  const std::string cell = "r1" + std::string(1000, ' ') + "x";
  EXPECT_EQ(csv("hostname,rack,zone\na,\"" + cell + "\"," + cell + "\n"), "a{rack=? zone=?}");
}

TEST(Csv, AHashStartsACommentOnlyWhereItCannotBeAValue) {
  EXPECT_EQ(csv("rack,hostname\n# note\n#12,a\n"), "a{rack=?}");
}

}  // namespace
}  // namespace lbo::inventory
