#include "operator/inventory/redirect.hpp"

#include <format>
#include <optional>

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

std::optional<Hop> resolve(const Hop& from, std::string_view link) {
  urls::url url(from.origin + from.target);
  const auto reference = urls::parse_uri_reference(link);
  if (link.empty() || !reference || !url.resolve(*reference)) return std::nullopt;
  auto next = hop_to(url);
  if (!next) return std::nullopt;
  next->carries_token = from.carries_token && next->origin == from.origin;
  return std::move(*next);
}

}  // namespace

Hop Hop::first(std::string_view url) {
  return hop_to(urls::url_view(url)).value();
}

std::expected<Hop, std::string> Hop::redirected(std::string_view location) const {
  auto next = resolve(*this, location);
  if (!next) {
    return std::unexpected("it redirects to something that is not an http or https URL; correct the server");
  }
  if (origin.starts_with("https:") && next->origin.starts_with("http:")) {
    return std::unexpected("it redirects from https to http, which is never followed; serve it over https");
  }
  return std::move(*next);
}

std::expected<Hop, std::string> Hop::linked(std::string_view link, std::string_view home) const {
  auto next = resolve(*this, link);
  if (!next)
    return std::unexpected(
        "its next link is not an http or https URL; correct the server, or spec.fields.next");
  if (next->origin != home) {
    return std::unexpected(
        std::format("its next link leads to another origin, {}, and is not followed; have any proxy in front "
                    "of the server "
                    "pass on X-Forwarded-Proto and X-Forwarded-Host, or ask for one large page",
                    next->origin));
  }
  return std::move(*next);
}

std::expected<Hop, std::string> Hop::with_query_of(std::string_view link) const {
  const auto reference = urls::parse_uri_reference(link);
  if (!reference || reference->encoded_query().empty()) {
    return std::unexpected("its next link is not a URL with a query; correct the server, or spec.format");
  }
  return linked("?" + std::string(reference->encoded_query()), origin);
}

}  // namespace lbo::inventory
