#include "operator/inventory/loader.hpp"

#include <algorithm>
#include <format>

#include <openssl/sha.h>

#include "operator/api/text.hpp"

namespace lbo::inventory {
namespace {

constexpr std::size_t kMaxFailureSize = 1000;

/// A fetch may take one interval, within reason.
http::Duration fetch_timeout(const api::HostInventory& inventory) {
  return std::clamp<http::Duration>(inventory.interval, std::chrono::seconds(5), std::chrono::minutes(2));
}

document::Format syntax_of(const api::HostInventory& inventory) {
  if (inventory.format == "csv") return document::Format::Csv;
  return inventory.format == "yaml" ? document::Format::Yaml : document::Format::Json;
}

std::string accepted_types(const api::HostInventory& inventory) {
  if (inventory.format == "csv") return "text/csv, */*;q=0.1";
  if (inventory.format == "yaml") return "application/yaml, */*;q=0.1";
  // Rancher's metadata service answers in plain text unless it is asked for just this.
  return inventory.format == "rancher" ? "application/json" : "application/json, */*;q=0.1";
}

Reading no_reading(std::string_view reason, std::string_view message) {
  return std::unexpected(
      api::Verdict{false, std::string(reason), api::bounded_text(message, kMaxFailureSize)});
}

}  // namespace

Loader::Loader(KeyReader keys, std::shared_ptr<const api::HostInventory> inventory)
    : keys_(std::move(keys)), inventory_(std::move(inventory)) {
  if (const auto* source = std::get_if<api::HttpSource>(&inventory_->source)) {
    http_.emplace(keys_, *source,
                  HttpFetcher::Options{.timeout = fetch_timeout(*inventory_),
                                       .accept = accepted_types(*inventory_),
                                       .has_end_marker = syntax_of(*inventory_) == document::Format::Json});
  }
}

http::Task<Reading> Loader::load() {
  Fetched fetched = co_await fetch();
  if (!fetched) co_return no_reading(kFetchFailed, fetched.error());
  if (*fetched) parse(std::move(**fetched));
  co_return parsed_;
}

http::Task<Fetched> Loader::fetch() {
  if (http_) co_return co_await http_->fetch();
  Bytes bytes = co_await keys_.read(api::kConfigMaps, std::get<api::KeyRef>(inventory_->source),
                                    fetch_timeout(*inventory_));
  if (!bytes) co_return std::unexpected(std::move(bytes.error()));
  co_return std::optional(std::move(*bytes));
}

void Loader::parse(std::string bytes) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  if (std::exchange(digest_, digest) == digest) return;

  auto read = document::read(std::move(bytes), syntax_of(*inventory_),
                             [this](std::string_view key) { return inventory_->forbids(key); });
  if (!read) {
    parsed_ = no_reading(kInvalidDocument, std::format("cannot use {} as {}: {}", source_title(),
                                                       inventory_->format, read.error()));
  } else if (!parsed_ || *parsed_ == nullptr || **parsed_ != *read) {
    parsed_ = std::make_shared<const document::Document>(std::move(*read));
  }
}

std::string Loader::source_title() const {
  if (http_) return "the reply from " + http_->origin();
  const auto& ref = std::get<api::KeyRef>(inventory_->source);
  return std::format("key {} of {}", ref.key, keys_.title(api::kConfigMaps, ref));
}

}  // namespace lbo::inventory
