#include "operator/inventory/http_fetcher.hpp"

#include <algorithm>
#include <format>

#include <boost/asio/this_coro.hpp>

#include "informer/http/proxy.hpp"
#include "informer/http/text.hpp"
#include "operator/inventory/bad_request.hpp"
#include "operator/inventory/document/reader.hpp"
#include "operator/inventory/gzip.hpp"

namespace lbo::inventory {
namespace {

constexpr int kMaxRedirects = 5;
constexpr std::chrono::minutes kLongestRead(10);

http::Duration time_until(std::chrono::steady_clock::time_point deadline) {
  return std::max<http::Duration>(deadline - std::chrono::steady_clock::now(), std::chrono::milliseconds(1));
}

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

std::optional<std::string> token_in(std::string_view stored) {
  // A token that was saved with an editor or with `echo` ends in a line break.
  const std::string_view token = http::trimmed(stored);
  const bool printable = std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; });
  return printable && !token.empty() ? std::optional(std::string(token)) : std::nullopt;
}

std::string_view remedy_for(int status, const Hop& hop) {
  if (status != 401 && status != 403) return "check spec.source.http.url and the server";
  if (!hop.carries_token) {
    return "a token never follows a redirect to another host or port, so give the final URL";
  }
  return "check spec.source.http.tokenSecretRef and authScheme";
}

/// Otherwise the body ends where the connection does, which a crash imitates.
bool states_its_length(const http::Response& response) {
  return response.header("Content-Length") || response.header("Transfer-Encoding");
}

bool ends_its_last_line(std::string_view body) {
  if (body.ends_with('\0')) body.remove_suffix(1);  // The second half of a UTF-16 line end.
  return body.ends_with('\n') || body.ends_with('\r');
}

}  // namespace

HttpFetcher::HttpFetcher(KeyReader keys, api::HttpSource source, Options options)
    : keys_(std::move(keys)),
      source_(std::move(source)),
      options_(std::move(options)),
      first_(Hop::first(source_.url)) {}

http::Task<Fetched> HttpFetcher::first_page() {
  auto state = co_await prepare();
  if (!state) co_return std::unexpected(state.error());
  read_ = std::move(*state);
  co_return co_await fetch(first_);
}

http::Task<Bytes> HttpFetcher::next_page(std::string link) {
  // A paged list keeps no ETag, since one unchanged page says nothing about the others.
  validator_.reset();
  const auto hop =
      options_.next_is_query ? first_.with_query_of(link) : read_.latest.linked(link, first_.origin);
  if (!hop) co_return std::unexpected(failure(first_, hop.error()));
  const auto now = std::chrono::steady_clock::now();
  if (now - read_.started > kLongestRead) {
    co_return std::unexpected(
        failure(first_, std::format("the pages take over {}; ask for larger pages, or fewer fields",
                                    kube::format_duration(kLongestRead))));
  }
  read_.deadline = now + options_.timeout;
  Fetched fetched = co_await fetch(*hop);
  validator_.reset();
  if (!fetched) co_return std::unexpected(fetched.error());
  co_return std::move(**fetched);
}

http::Task<Fetched> HttpFetcher::fetch(Hop hop) {
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    auto response = co_await get(hop);
    if (!response) co_return std::unexpected(failure(hop, response.error()));
    if (!is_redirect(response->status)) co_return conclude(hop, std::move(*response));
    auto next = hop.redirected(response->header("Location").value_or(""));
    if (!next) co_return std::unexpected(failure(hop, next.error()));
    hop = std::move(*next);
  }
  co_return std::unexpected(
      failure(first_, std::format("it redirects more than {} times; give the final URL", kMaxRedirects)));
}

http::Task<std::expected<HttpFetcher::ReadState, std::string>> HttpFetcher::prepare() {
  const auto now = std::chrono::steady_clock::now();
  ReadState state{.started = now, .deadline = now + options_.timeout};
  if (source_.token) {
    const Bytes stored = co_await keys_.read(kSecrets, *source_.token, time_until(state.deadline));
    if (!stored) co_return std::unexpected(stored.error());
    const auto token = token_in(*stored);
    if (!token) {
      co_return std::unexpected(std::format("key {} of {} is not a token; store one line of printable ASCII",
                                            source_.token->key, keys_.title(kSecrets, *source_.token)));
    }
    state.authorization = source_.authorization(*token);
  }
  if (source_.ca) {
    Bytes stored = co_await keys_.read(api::kConfigMaps, *source_.ca, time_until(state.deadline));
    if (!stored) co_return std::unexpected(stored.error());
    // An empty one would mean the system's trust store.
    if (!stored->contains("-----BEGIN")) {
      co_return std::unexpected(std::format("key {} of {} holds no certificate; store the CA in PEM form",
                                            source_.ca->key, keys_.title(api::kConfigMaps, *source_.ca)));
    }
    state.ca = std::move(*stored);
  }
  co_return state;
}

std::expected<void, std::string> HttpFetcher::connect(const http::Executor& executor, const Hop& hop) {
  if (client_ && endpoint_.url == hop.origin && endpoint_.tls.ca_pem == read_.ca) return {};
  http::Endpoint endpoint{
      .url = hop.origin,
      .tls = {.ca_pem = read_.ca},
      .proxy_url = http::proxy_for(hop.origin, http::ProxySettings::from_environment()),
  };
  auto client = http::Client::create(executor, endpoint);
  if (!client) return std::unexpected(client.error());
  client_ = std::move(*client);
  endpoint_ = std::move(endpoint);
  return {};
}

http::Task<std::expected<http::Response, std::string>> HttpFetcher::get(const Hop& hop) {
  const http::Executor executor = co_await boost::asio::this_coro::executor;
  if (const auto connected = connect(executor, hop); !connected) {
    co_return std::unexpected(connected.error());
  }
  http::Request request{
      .target = hop.target,
      .headers = {{"Accept", options_.accept}, {"Accept-Encoding", "gzip"}, {"User-Agent", "lb-operator"}},
      .timeout = time_until(read_.deadline),
      .body_limit = document::kMaxBytes,
  };
  if (hop.carries_token && !read_.authorization.empty()) {
    request.headers.emplace_back("Authorization", read_.authorization);
  }
  if (revalidates(hop)) request.headers.emplace_back("If-None-Match", validator_->etag);

  auto response = co_await client_->send(std::move(request));
  if (response) co_return std::move(*response);
  // The client's own words for these two name the time left and the step reached, which vary.
  if (response.error().kind == http::Failure::Kind::Timeout) {
    co_return std::unexpected(
        std::format("timed out after {}; check the server, or allow it more time with a longer spec.interval",
                    kube::format_duration(options_.timeout)));
  }
  if (response.error().kind == http::Failure::Kind::TooLarge) {
    co_return std::unexpected(document::too_large());
  }
  co_return std::unexpected(response.error().message + "; check spec.source.http and the server");
}

Fetched HttpFetcher::conclude(const Hop& hop, http::Response response) {
  if (response.status == 304 && revalidates(hop)) return std::nullopt;
  if (response.status != 200 && response.status != 203) {
    const std::string cause =
        response.status == 400
            ? bad_request_cause(std::move(response.body), {first_.target, hop.target}, read_.authorization)
            : "";
    return std::unexpected(
        failure(hop, std::format("HTTP status {}{}; {}", response.status,
                                 cause.empty() ? "" : " (" + cause + ")", remedy_for(response.status, hop))));
  }
  const bool shows_its_end = options_.has_end_marker || is_gzip(response.body) || states_its_length(response);
  if (!shows_its_end && !ends_its_last_line(response.body)) {
    return std::unexpected(
        failure(hop,
                "the reply states no length and stops in the middle of a line, so it looks "
                "cut off; have the server send Content-Length"));
  }
  read_.latest = hop;
  validator_ = response.header("ETag").transform(
      [&](std::string_view etag) { return Validator{hop, std::string(etag)}; });
  return std::move(response.body);
}

std::string HttpFetcher::failure(const Hop& hop, std::string_view cause) const {
  const std::string via = hop.origin == first_.origin ? "" : std::format(" (redirected to {})", hop.origin);
  return std::format("cannot fetch from {}{}: {}", first_.origin, via, cause);
}

}  // namespace lbo::inventory
