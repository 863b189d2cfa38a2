#include "operator/inventory/page_source.hpp"

#include <algorithm>
#include <format>

#include "operator/inventory/http_fetcher.hpp"

namespace lbo::inventory {
namespace {

class ConfigMapSource final : public PageSource {
 public:
  ConfigMapSource(KeyReader keys, api::KeyRef ref, http::Duration timeout)
      : keys_(std::move(keys)), ref_(std::move(ref)), timeout_(timeout) {}

  http::Task<Fetched> first_page() override {
    Bytes bytes = co_await keys_.read(api::kConfigMaps, ref_, timeout_);
    if (!bytes) co_return std::unexpected(std::move(bytes.error()));
    co_return std::optional(std::move(*bytes));
  }

  http::Task<Bytes> next_page(std::string /*link*/) override {
    co_return std::unexpected(
        title() + " holds only the first page of a list; store the whole list, or use spec.source.http");
  }

  [[nodiscard]] std::string title() const override {
    return std::format("key {} of {}", ref_.key, keys_.title(api::kConfigMaps, ref_));
  }

 private:
  KeyReader keys_;
  api::KeyRef ref_;
  http::Duration timeout_;
};

std::string accepted_types(const api::HostInventory& inventory) {
  if (inventory.format == "csv") return "text/csv, */*;q=0.1";
  if (inventory.format == "yaml") return "application/yaml, */*;q=0.1";
  // Rancher's metadata service answers in plain text, and NetBox with a web page, if they are allowed to.
  return inventory.format == "json" ? "application/json, */*;q=0.1" : "application/json";
}

}  // namespace

std::unique_ptr<PageSource> make_page_source(KeyReader keys, const api::HostInventory& inventory) {
  const auto timeout =
      std::clamp<http::Duration>(inventory.interval, std::chrono::seconds(5), std::chrono::minutes(2));
  if (const auto* ref = std::get_if<api::KeyRef>(&inventory.source)) {
    return std::make_unique<ConfigMapSource>(std::move(keys), *ref, timeout);
  }
  return std::make_unique<HttpFetcher>(
      std::move(keys), std::get<api::HttpSource>(inventory.source),
      HttpFetcher::Options{.timeout = timeout,
                           .accept = accepted_types(inventory),
                           .has_end_marker = inventory.format != "csv" && inventory.format != "yaml",
                           .next_is_query = inventory.fields.next_is_query});
}

}  // namespace lbo::inventory
