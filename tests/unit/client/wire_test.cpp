#include "informer/http/wire.hpp"

#include <gmock/gmock.h>

#include "informer/http/base64.hpp"
#include "informer/http/proxy.hpp"
#include "informer/http/text.hpp"

namespace informer::http {
namespace {

const std::string kChunks = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

// Feeds `text` in pieces, then the end of the connection if the reply is still open.
Result<Response> parse_reply(std::string_view text, std::size_t piece = 4096) {
  ReplyParser parser({.body_limit = 100});
  for (; !parser.done(); text.remove_prefix(std::min(piece, text.size()))) {
    if (const auto fed = parser.feed(text.substr(0, piece)); !fed) return std::unexpected(fed.error());
  }
  return std::move(parser.response());
}

TEST(ReplyParser, GivesTheSameReplyWhereverThePiecesEnd) {
  const std::string text = "HTTP/1.1 103 Early\r\nLink: a\r\n\r\n" + kChunks +
                           "3;x=y\r\nabc\r\n2\r\nde\r\n0\r\nTrailer: t\r\n\r\n";
  for (std::size_t piece = 1; piece <= text.size(); ++piece) {
    const Response response = parse_reply(text, piece).value();
    EXPECT_EQ(response.body, "abcde");
    EXPECT_EQ(response.headers, (Headers{{"Transfer-Encoding", "chunked"}}));
  }
}

TEST(ReplyParser, FailsEveryTruncatedReply) {
  for (const std::string& text :
       {kChunks + "1\r\na\r\n0\r\n\r\n", std::string("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab")}) {
    for (std::size_t size = 0; size < text.size(); ++size) {
      EXPECT_FALSE(parse_reply(text.substr(0, size))) << size;
    }
  }
}

TEST(ReplyParser, EndsABodyOfNoStatedLengthAtTheClose) {
  EXPECT_EQ(parse_reply("HTTP/1.0 200 OK\r\n\r\nabc").value().body, "abc");
}

TEST(ReplyParser, LeavesPaddingBehindTheBody) {
  const Response response = parse_reply(kChunks + "1e\r\n" + std::string(30, 'a') + "\r\n0\r\n\r\n").value();
  EXPECT_GE(response.body.capacity(), response.body.size() + kBodyPadding);
}

TEST(ReplyParser, RefusesWhatIsPastALimit) {
  std::string interim;
  std::string fields;
  while (fields.size() <= kMaxHeaderBytes) {
    interim += "HTTP/1.1 100 Continue\r\n\r\n";
    fields += "Name: value\r\n";
  }
  const std::string endless(2 * kMaxHeaderBytes, 'a');
  const std::string extension = kChunks + "1;" + endless;
  for (const std::string& text :
       {std::string("HTTP/1.1 200 OK\r\nContent-Length: 101\r\n\r\n"),
        kChunks + "65\r\n" + std::string(101, 'a'), "HTTP/1.1 200 OK\r\nA: " + endless,
        "HTTP/1.1 200 OK\r\n" + fields, extension, interim}) {
    EXPECT_EQ(parse_reply(text).error().kind, Failure::Kind::TooLarge) << text.substr(0, 60);
  }
}

TEST(ReplyParser, DoesNotReuseAConnectionThatClosesOrSaysMore) {
  const auto reusable = [](const std::string& rest) {
    ReplyParser parser({});
    return parser.feed("HTTP/1.1 204 No Content\r\n" + rest) && parser.reusable();
  };
  EXPECT_TRUE(reusable("\r\n"));
  EXPECT_FALSE(reusable("Connection: close\r\n\r\n"));
  EXPECT_FALSE(reusable("\r\nHTTP/1.1 200 OK\r\n"));
}

TEST(Serialize, RefusesTextThatWouldStartAnotherLine) {
  EXPECT_EQ(serialize({.target = "/", .headers = {{"Authorization", "secret\r\nX: y"}}}, "h").error().message,
            "the Authorization header holds a control character");
  EXPECT_FALSE(serialize({.target = "/", .headers = {{"A: b", "c"}}}, "h"));
  EXPECT_FALSE(serialize({.target = "/ HTTP/1.1\r\n"}, "h"));
}

TEST(ProxyFor, FollowsNoProxyAsGoDoes) {
  struct Case {
    const char* url;
    const char* no_proxy;
    bool direct;
  };
  for (const auto& [url, no_proxy, direct] :
       std::initializer_list<Case>{{"https://a.test", "", false},
                                   {"https://a.test", "*", true},
                                   {"https://A.test", "x.test, a.TEST", true},
                                   {"https://b.a.test", "a.test", true},
                                   {"https://ba.test", "a.test", false},
                                   {"https://a.test", ".a.test", false},
                                   {"https://b.a.test", "*.a.test", true},
                                   {"https://a.test", "a.test:443", true},
                                   {"https://a.test:6443", "a.test:443", false},
                                   {"https://192.0.2.7", "192.0.2.0/24", true},
                                   {"https://192.0.2.7", "192.0.2.8/29,2.7,::/0", false},
                                   {"https://[2001:db8::1]", "2001:db8::/32", true},
                                   {"https://[2001:db8::1]", "2001:db8:0::1", true},
                                   {"https://[2001:db8::1]:1", "[2001:db8::1]:1", true},
                                   {"https://localhost", "", true},
                                   {"https://127.0.0.2", "", true},
                                   {"https://[::1]", "", true}}) {
    EXPECT_EQ(proxy_for(url, {.https_proxy = "p.test:1", .no_proxy = no_proxy}),
              direct ? "" : "http://p.test:1")
        << url << " with " << no_proxy;
  }
  EXPECT_EQ(proxy_for("http://a.test", {.https_proxy = "p.test:1"}), "");
}

TEST(Base64, RoundTripsAndRefusesOtherText) {
  for (const std::string bytes : {"", "a", "ab", "abc", "\xff\xfe\xfd\xfc"}) {
    EXPECT_EQ(base64_decode(base64_encode(bytes) + "\n"), bytes);
  }
  for (std::size_t size = 40; size < 100; ++size) {
    const std::string bytes(size, '\0');
    EXPECT_EQ(base64_decode(base64_encode(bytes).insert(size / 2, "\r\n ")), bytes);
  }
  for (const char* text : {"YQ", "Y===", "YQ=a", "YQ==YQ==", "a*bc", "YWJj----"}) {
    EXPECT_FALSE(base64_decode(text)) << text;
  }
}

TEST(OneLine, DropsControlCharactersAndCutsBetweenCharacters) {
  EXPECT_EQ(one_line(" a\nb\x1b \n"), "a b ");
  EXPECT_EQ(one_line(std::string(1023, 'a') + "éé"), std::string(1023, 'a') + "...");
}

}  // namespace
}  // namespace informer::http
