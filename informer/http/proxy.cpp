#include "informer/http/proxy.hpp"

#include <algorithm>
#include <ranges>

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <boost/url/grammar/ci_string.hpp>

#include "informer/http/origin.hpp"
#include "informer/http/text.hpp"

namespace informer::http {

namespace {

namespace ip = boost::asio::ip;

std::optional<ip::address> as_address(std::string_view text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  return error ? std::nullopt : std::optional(address);
}

bool in_network(const ip::address& address, std::string_view cidr) {
  boost::system::error_code error;
  if (address.is_v4()) {
    const auto network = ip::make_network_v4(cidr, error);
    return !error && ip::network_v4(address.to_v4(), network.prefix_length()).network() == network.network();
  }
  const auto network = ip::make_network_v6(cidr, error);
  return !error && ip::network_v6(address.to_v6(), network.prefix_length()).network() == network.network();
}

bool in_domain(std::string_view host, std::string_view domain) {
  if (domain.starts_with("*.")) domain.remove_prefix(1);
  if (domain.empty() || domain.size() > host.size()) return false;
  const std::size_t start = host.size() - domain.size();
  return boost::urls::grammar::ci_is_equal(host.substr(start), domain) &&
         (start == 0 || domain.starts_with('.') || host[start - 1] == '.');
}

bool exempts(std::string_view entry, const Origin& origin) {
  if (entry == "*") return true;
  const auto address = as_address(origin.host);
  if (entry.contains('/')) return address && in_network(*address, entry);
  if (const auto colon = entry.rfind(':');
      colon != entry.npos && !as_address(entry) && !entry.ends_with(']')) {
    if (entry.substr(colon + 1) != std::to_string(origin.port)) return false;
    entry = entry.substr(0, colon);
  }
  if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
  return address ? address == as_address(entry) : in_domain(origin.host, entry);
}

bool is_loopback(const Origin& origin) {
  const auto address = as_address(origin.host);
  return address ? address->is_loopback() : origin.host == "localhost";
}

std::string either_variable(const char* upper, const char* lower) {
  std::string value = environment_variable(upper);
  return value.empty() ? environment_variable(lower) : value;
}

}  // namespace

ProxySettings ProxySettings::from_environment() {
  return {.http_proxy = either_variable("HTTP_PROXY", "http_proxy"),
          .https_proxy = either_variable("HTTPS_PROXY", "https_proxy"),
          .no_proxy = either_variable("NO_PROXY", "no_proxy")};
}

std::string proxy_for(std::string_view url, const ProxySettings& settings) {
  const auto origin = parse_origin(url);
  if (!origin || is_loopback(*origin)) return {};
  for (const auto entry : std::views::split(settings.no_proxy, ',')) {
    if (exempts(trimmed(std::string_view(entry)), *origin)) return {};
  }
  const std::string& proxy = origin->tls ? settings.https_proxy : settings.http_proxy;
  return proxy.empty() || proxy.contains("://") ? proxy : "http://" + proxy;
}

}  // namespace informer::http
