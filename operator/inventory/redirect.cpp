#include "operator/inventory/redirect.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "informer/http/origin.hpp"

namespace lbo::inventory {
namespace {

namespace urls = boost::urls;

std::expected<Hop, std::string> hop_to(const urls::url_view& url) {
  return informer::http::parse_origin(url.buffer()).transform([&](const informer::http::Origin& origin) {
    return Hop{.origin = (origin.tls ? "https://" : "http://") + origin.address(),
               .target = (url.encoded_path().empty() ? "/" : "") + std::string(url.encoded_target())};
  });
}

}  // namespace

Hop Hop::first(std::string_view url) {
  return hop_to(urls::url_view(url)).value();
}

std::expected<Hop, std::string> Hop::redirected(std::string_view location) const {
  urls::url url(origin + target);
  const auto reference = urls::parse_uri_reference(location);
  const bool resolved = !location.empty() && reference && url.resolve(*reference);
  auto next = hop_to(url);
  if (!resolved || !next) {
    return std::unexpected("it redirects to something that is not an http or https URL; correct the server");
  }
  if (origin.starts_with("https:") && next->origin.starts_with("http:")) {
    return std::unexpected("it redirects from https to http, which is never followed; serve it over https");
  }
  next->carries_token = carries_token && next->origin == origin;
  return next;
}

}  // namespace lbo::inventory
