#include "operator/agent/proxy_probe.hpp"

#include <algorithm>
#include <format>
#include <optional>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>

#include "informer/http/client.hpp"
#include "operator/agent/announce/socket.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::agent {
namespace {

namespace asio = boost::asio;

constexpr std::chrono::milliseconds kConnectPeriod{100};
constexpr std::chrono::milliseconds kRequestPeriod{500};
constexpr std::chrono::seconds kProbeTimeout{1};
constexpr int kFailuresInARow = 2;
constexpr std::size_t kLongestProbeReply = 1 << 20;

struct ProbeFailure {
  std::string cause;
  /// It needs no second to confirm it.
  bool certain = false;
};

http::Task<std::optional<ProbeFailure>> try_connection(const http::Executor& executor,
                                                       const asio::ip::tcp::endpoint& to) {
  asio::ip::tcp::socket socket(executor);
  const auto [error] = co_await socket.async_connect(
      to, asio::cancel_after(kProbeTimeout, asio::as_tuple(asio::use_awaitable)));
  if (!error) co_return std::nullopt;
  co_return ProbeFailure{error == asio::error::operation_aborted ? "no answer in time" : error.message(),
                         error == asio::error::connection_refused};
}

/// As a kubelet would send it.
http::Request probe_request(const addresses::ProxyCheck& check) {
  const std::string path = (check.path.starts_with('/') ? "" : "/") + check.path;
  http::Request request{.target = boost::urls::parse_origin_form(path)
                                      ? path
                                      : boost::urls::encode(path, boost::urls::pchars + "/?"),
                        .headers = check.headers,
                        .timeout = kProbeTimeout,
                        .body_limit = kLongestProbeReply};
  for (const auto& [name, value] :
       http::Headers{{"User-Agent", "lb-operator-agent"}, {"Accept", "*/*"}, {"Connection", "close"}}) {
    const auto is_given = [&](const auto& header) {
      return boost::urls::grammar::ci_is_equal(header.first, name);
    };
    if (std::ranges::none_of(check.headers, is_given)) request.headers.emplace_back(name, value);
  }
  return request;
}

http::Task<std::optional<ProbeFailure>> try_request(http::Client& client,
                                                    const addresses::ProxyCheck& check) {
  const auto response = co_await client.send(probe_request(check));
  if (!response && response.error().kind != http::Failure::Kind::TooLarge)
    co_return ProbeFailure{response.error().message};
  if (!response || (response->status >= 200 && response->status < 400)) co_return std::nullopt;
  co_return ProbeFailure{std::format("it answers with status {}", response->status)};
}

}  // namespace

http::Task<void> probe_proxy(http::Executor executor, addresses::ProxyCheck check,
                             std::function<void(bool serves)> report) {
  const std::string authority = std::format("{}:{}", check.host->to_host(), check.port);
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(check.host->to_string()),
                                         static_cast<std::uint16_t>(check.port));
  std::unique_ptr<http::Client> client;
  if (!check.scheme.empty()) {
    // A kubelet does not verify a probe's certificate either.
    const http::Endpoint server{.url = check.scheme + "://" + authority, .tls = {.insecure = true}};
    client = http::Client::create(executor, server).value_or(nullptr);
  }

  std::optional<bool> serves;
  int failures = 0;
  Instant next_request;
  while (true) {
    std::optional<ProbeFailure> failure = co_await try_connection(executor, endpoint);
    // After a failure only an answer clears it.
    if (!failure && client && (failures > 0 || clock_now() >= next_request)) {
      next_request = clock_now() + kRequestPeriod - kConnectPeriod / 2;
      failure = co_await try_request(*client, check);
    }
    co_await http::throw_if_cancelled();
    failures = failure ? std::min(failures + 1, kFailuresInARow) : 0;
    const bool verdict = !failure || (serves == true && !failure->certain && failures < kFailuresInARow);
    if (std::exchange(serves, verdict) != verdict) {
      log::info({.controller = "agent", .reason = verdict ? "ProxyServes" : "ProxyDown"},
                std::format("the proxy at {} {}", authority,
                            verdict ? "serves" : "does not serve: " + failure->cause));
      report(verdict);
    }
    const Instant now = clock_now();
    co_await http::sleep_for(next_tick(now, kConnectPeriod) - now);
  }
}

}  // namespace lbo::agent
