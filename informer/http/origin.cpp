#include "informer/http/origin.hpp"

#include <algorithm>

#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>

namespace informer::http {

namespace {

std::uint16_t default_port(bool tls) {
  return tls ? 443 : 80;
}

std::string bracketed(const std::string& host) {
  return host.contains(':') ? "[" + host + "]" : host;
}

}  // namespace

std::string Origin::address() const {
  return bracketed(host) + ":" + std::to_string(port);
}

std::string Origin::authority() const {
  return port == default_port(tls) ? bracketed(host) : address();
}

std::expected<Origin, std::string> parse_origin(std::string_view url) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->encoded_host().empty()) {
    return std::unexpected("not a URL of the form https://host:port");
  }
  const bool tls = parsed->scheme_id() == boost::urls::scheme::https;
  if (!tls && parsed->scheme_id() != boost::urls::scheme::http) {
    return std::unexpected("the scheme " + std::string(parsed->scheme()) +
                           " is not supported; use http or https");
  }
  Origin origin{.tls = tls,
                .host = parsed->host_address(),
                .port = parsed->port().empty() ? default_port(tls) : parsed->port_number(),
                .path = std::string(parsed->encoded_path())};
  if (origin.port == 0) return std::unexpected("the port must be from 1 to 65535");
  if (std::ranges::any_of(origin.host, [](unsigned char c) { return c <= ' ' || c >= 0x7F; })) {
    return std::unexpected("the host must be printable ASCII");
  }
  for (char& c : origin.host) c = boost::urls::grammar::to_lower(c);
  if (parsed->has_userinfo()) origin.credentials = parsed->user() + ":" + parsed->password();
  while (origin.path.ends_with('/')) origin.path.pop_back();
  return origin;
}

}  // namespace informer::http
