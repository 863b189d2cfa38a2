#include "informer/pager.hpp"

#include <format>

namespace informer {
namespace {

struct PageEnd {
  std::string resource_version;
  std::string continue_token;
};

std::expected<PageEnd, std::string> read_page(kube::JsonParser& parser, std::string& body,
                                              const std::function<void(kube::JsonValue)>& visit) {
  PageEnd end;
  bool has_items = false;
  const auto read_metadata = [&](std::string_view field, kube::JsonValue value) {
    if (field == "resourceVersion") end.resource_version = value.text();
    if (field == "continue") end.continue_token = value.text();
  };
  const auto parsed = parser.read(body, [&](kube::JsonValue list) {
    list.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "metadata") value.fields(read_metadata);
      if (field == "items") value.items(visit);
      has_items = has_items || field == "items";
    });
  });
  if (!parsed) return std::unexpected(parsed.error());
  // Taking any other document for an empty list would look as if every object had been deleted.
  if (!has_items || end.resource_version.empty()) return std::unexpected("the reply is not a list");
  return end;
}

}  // namespace

http::Task<kube::Result<std::string>> for_each_item(kube::Client& client, Collection collection,
                                                    std::function<void(kube::JsonValue)> visit) {
  kube::JsonParser parser;
  kube::Page page{.limit = collection.page_size};
  while (true) {
    auto body = co_await client.list(collection.target, collection.query, page);
    if (!body && body.error().kind == kube::Error::Kind::TooLarge && page.limit > 1) {
      page.limit /= 2;
      continue;
    }
    if (!body) co_return std::unexpected(std::move(body.error()));
    auto end = read_page(parser, *body, visit);
    if (!end) {
      co_return std::unexpected(
          kube::Error{.kind = kube::Error::Kind::Malformed,
                      .message = std::format("list {}: {}", collection.target.resource.plural, end.error())});
    }
    if (end->continue_token.empty()) co_return std::move(end->resource_version);
    page.continue_token = std::move(end->continue_token);
  }
}

}  // namespace informer
