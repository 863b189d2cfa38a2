#include <boost/asio/post.hpp>

#include "informer/http/client.hpp"
#include "tests/unit/client/fixtures.hpp"

namespace informer::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Kind = http::Failure::Kind;

const std::string kChunkedHead = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

class HttpClient : public ScriptedServerTest {
 protected:
  void use(const http::Endpoint& endpoint) {
    client = http::Client::create(loop.executor(), endpoint).value();
  }
  void SetUp() override { use({.url = url()}); }

  http::Result<http::Response> send(http::Request request = {}) {
    return loop.run(client->send(std::move(request)));
  }
  std::unique_ptr<http::Stream> open() { return loop.run(client->open({})).value(); }
  http::Result<std::string_view> read(http::Stream& stream, http::Duration limit = 10s) {
    return loop.run(stream.read(limit));
  }

  std::unique_ptr<http::Client> client;
};

TEST_F(HttpClient, ReusesItsConnection) {
  script = {reply(200, "one", "X-Colour: red\r\n"), reply(404, "two")};
  EXPECT_EQ(send().value().header("x-colour"), "red");
  EXPECT_EQ(send({.method = "POST", .target = "/b", .body = "hi"}).value().body, "two");
  EXPECT_EQ(sockets.size(), 1);
  EXPECT_EQ(requests[1], "POST /b HTTP/1.1\r\nHost: 127.0.0.1:" + port() + "\r\nContent-Length: 2\r\n\r\nhi");
}

TEST_F(HttpClient, ResolvesAHostName) {
  use({.url = "http://localhost:" + port()});
  script = {reply(200)};
  EXPECT_EQ(send().value().status, 200);
}

TEST_F(HttpClient, CarriesBodiesLargerThanTheSocketBuffers) {
  const std::string large(std::size_t{6} << 20, 'x');
  script = {reply(200, large)};
  EXPECT_TRUE(send().value().body == large);
}

TEST_F(HttpClient, ClosesAConnectionThatStaysIdle) {
  use({.url = url(), .idle_limit = 1ms});
  script = {reply(200)};
  ASSERT_TRUE(send());
  await_hang_up();
}

TEST_F(HttpClient, NeverWritesToAPooledConnectionThatTheServerHasClosed) {
  script = {reply(200), reply(201)};
  ASSERT_TRUE(send());
  peer().close();
  EXPECT_EQ(send({.method = "POST"}).value().status, 201);
}

TEST_F(HttpClient, RepeatsAReadWhenAPooledConnectionClosesUnderIt) {
  script = {reply(200), {"", true}, reply(200, "again")};
  ASSERT_TRUE(send());
  EXPECT_EQ(send().value().body, "again");
}

TEST_F(HttpClient, NeverRepeatsAWriteThatMayHaveLanded) {
  script = {reply(200), {"", true}, reply(200)};
  ASSERT_TRUE(send());
  EXPECT_EQ(send({.method = "PATCH"}).error().kind, Kind::Network);
  EXPECT_EQ(requests.size(), 2);
}

TEST_F(HttpClient, GivesUpOnSilenceBeforeAndInsideAReply) {
  script = {{""}, {kChunkedHead + "2\r\na"}};
  EXPECT_EQ(send({.timeout = 50ms}).error().kind, Kind::Timeout);
  EXPECT_EQ(send({.timeout = 50ms}).error().kind, Kind::Timeout);
}

TEST_F(HttpClient, GivesUpOnASilentTlsHandshake) {
  use({.url = "https://127.0.0.1:" + port(), .tls = {.insecure = true}});
  EXPECT_EQ(send({.timeout = 50ms}).error().message,
            "TLS handshake with 127.0.0.1:" + port() + ": timed out");
}

TEST_F(HttpClient, SendsNothingOfAWithheldRequest) {
  script = {reply(200)};
  EXPECT_EQ(send({.method = "PUT", .may_send = [] { return false; }}).error().kind, Kind::Withheld);
  ASSERT_TRUE(send());
  EXPECT_THAT(requests, testing::ElementsAre(StartsWith("GET")));
}

TEST_F(HttpClient, StreamsABodyAndReusesTheConnectionAfterItsCleanEnd) {
  script = {{kChunkedHead + "2\r\nab\r\n"}, reply(200)};
  const auto stream = open();
  EXPECT_EQ(read(*stream).value(), "ab");
  peer().send(boost::asio::buffer(std::string_view("1\r\nc\r\n0\r\n\r\n")));
  EXPECT_EQ(read(*stream).value(), "c");
  EXPECT_EQ(read(*stream).value(), "");
  stream->cancel();
  ASSERT_TRUE(send());
  EXPECT_EQ(sockets.size(), 1);
}

TEST_F(HttpClient, FailsAStreamThatIsCutOrSilent) {
  script = {{kChunkedHead, true}, {kChunkedHead}};
  EXPECT_EQ(read(*open()).error().kind, Kind::Network);
  EXPECT_EQ(read(*open(), 20ms).error().kind, Kind::Timeout);
}

TEST_F(HttpClient, CancelEndsAPendingRead) {
  script = {{kChunkedHead}};
  const auto stream = open();
  boost::asio::post(loop.executor(), [&] { boost::asio::post(loop.executor(), [&] { stream->cancel(); }); });
  EXPECT_THAT(read(*stream).error().message, HasSubstr("cancelled"));
}

TEST_F(HttpClient, AStreamOutlivesItsClientAndClosesWhenDropped) {
  script = {{kChunkedHead + "1\r\na\r\n"}};
  auto stream = open();
  client.reset();
  EXPECT_EQ(read(*stream).value(), "a");
  stream.reset();
  await_hang_up();
}

TEST_F(HttpClient, ReadsTheWholeBodyOfARefusedStream) {
  script = {reply(410, "gone")};
  EXPECT_EQ(open()->head().body, "gone");
}

TEST_F(HttpClient, AsksAProxyForPlainHttpByFullUrl) {
  use({.url = "http://api.test", .proxy_url = "http://me:p%40ss@127.0.0.1:" + port()});
  script = {reply(200)};
  ASSERT_TRUE(send({.target = "/a"}));
  EXPECT_EQ(
      requests[0],
      "GET http://api.test/a HTTP/1.1\r\nHost: api.test\r\nProxy-Authorization: Basic bWU6cEBzcw==\r\n\r\n");
}

TEST_F(HttpClient, ReportsARefusedTunnelWithoutThePassword) {
  use({.url = "https://api.test",
       .tls = {.insecure = true},
       .proxy_url = "http://me:secret@127.0.0.1:" + port()});
  script = {reply(407, "who?")};
  EXPECT_THAT(send().error().message, AllOf(HasSubstr("HTTP 407; check the user"), Not(HasSubstr("secret"))));
  EXPECT_THAT(requests[0], StartsWith("CONNECT api.test:443 HTTP/1.1\r\n"));
}

TEST_F(HttpClient, RefusesABadEndpointByItsCause) {
  const auto problem = [&](const http::Endpoint& endpoint) {
    return http::Client::create(loop.executor(), endpoint).error();
  };
  EXPECT_THAT(problem({.url = "ftp://a.test"}), HasSubstr("ftp is not supported"));
  EXPECT_THAT(problem({.url = "https://a.test:99999"}), HasSubstr("port"));
  EXPECT_THAT(problem({.url = "https://a%0d%0a.test"}), HasSubstr("host"));
  EXPECT_THAT(problem({.url = "https://a.test", .tls = {.ca_pem = "x"}}), HasSubstr("no PEM certificate"));
  EXPECT_THAT(problem({.url = "https://a.test", .tls = {.server_name = "."}}), HasSubstr("server name"));
  EXPECT_THAT(problem({.url = url(), .proxy_url = "socks5://a.test"}), HasSubstr("socks5 is not supported"));
}

}  // namespace
}  // namespace informer::test
