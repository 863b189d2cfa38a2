#include <gmock/gmock.h>

#include "informer/http/client.hpp"
#include "informer/http/event_loop.hpp"
#include "operator/runtime/health_protocol.hpp"

namespace lbo::runtime {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

const Routes kProbeRoutes{{"/readyz", [] { return Reply{.status = 503, .body = "not yet"}; }}};

std::string answer_to(const std::string& request_line) {
  return answer_request(request_line + "\r\nHost: a\r\n\r\n", kProbeRoutes).value();
}

TEST(HealthProtocol, WaitsForTheWholeHeader) {
  const std::string request = "GET /readyz HTTP/1.1\r\nHost: a\r\n\r\n";
  for (std::size_t size = 1; size < request.size(); ++size) {
    EXPECT_FALSE(answer_request(request.substr(0, size), kProbeRoutes)) << size;
  }
}

TEST(HealthProtocol, RoutesByPathAlone) {
  EXPECT_THAT(answer_to("GET /readyz?verbose HTTP/1.0"),
              AllOf(StartsWith("HTTP/1.1 503"), EndsWith("not yet")));
  EXPECT_THAT(answer_to("GET http://a/readyz HTTP/1.1"), EndsWith("not yet"));
  EXPECT_THAT(answer_to("GET /other HTTP/1.1"), AllOf(StartsWith("HTTP/1.1 404"), EndsWith("/readyz\n")));
}

TEST(HealthProtocol, HeadGetsTheLengthWithoutTheBody) {
  EXPECT_THAT(answer_to("HEAD /readyz HTTP/1.1"),
              AllOf(HasSubstr("Content-Length: 7\r\n"), EndsWith("\r\n\r\n")));
}

TEST(HealthProtocol, RefusesOtherRequests) {
  EXPECT_THAT(answer_to("POST /readyz HTTP/1.1\r\nContent-Length: 999999999"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(answer_to("\x16\x03\x01"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(answer_to("GET /" + std::string(kMaxRequestHeaderBytes, 'a')), StartsWith("HTTP/1.1 431"));
}

class HealthListener : public testing::Test {
 protected:
  void TearDown() override { loop.abandon(); }

  informer::http::Result<informer::http::Response> fetch(const std::string& port) {
    const auto client = informer::http::Client::create(loop.executor(), {.url = "http://127.0.0.1" + port});
    return loop.run(client.value()->send({.target = "/"}));
  }

  informer::http::EventLoop loop;
};

TEST_F(HealthListener, ServesALargeReplyOnEachFormOfAddressUntilDestroyed) {
  const std::string large(std::size_t{5} << 20, 'x');
  for (const char* address : {":0", "127.0.0.1:0", "localhost:0"}) {
    auto server =
        HealthServer::listen(loop.executor(), address, {{"/", [&] { return Reply{.body = large}; }}}).value();
    const std::string port = server->address().substr(server->address().rfind(':'));
    EXPECT_TRUE(fetch(port).value().body == large) << address;
    server.reset();
    EXPECT_FALSE(fetch(port));
  }
}

TEST_F(HealthListener, NamesAnAddressThatItCannotUse) {
  for (const char* address : {"8080", ":", ":65536", ":80x", "::1:80"}) {
    EXPECT_THAT(HealthServer::listen(loop.executor(), address, {}).error(), HasSubstr("write it as"))
        << address;
  }
  const auto first = HealthServer::listen(loop.executor(), "127.0.0.1:0", {}).value();
  EXPECT_EQ(HealthServer::listen(loop.executor(), first->address(), {}).error(),
            "cannot listen on " + first->address() + ": Address already in use");
}

}  // namespace
}  // namespace lbo::runtime
