#include "operator/inventory/loader.hpp"

#include <format>
#include <utility>

#include "informer/http/text.hpp"
#include "operator/inventory/document/reader.hpp"
#include "operator/inventory/gzip.hpp"
#include "operator/inventory/page_check.hpp"

namespace lbo::inventory {
namespace {

constexpr std::size_t kMaxFailureSize = 1000;

using DocumentPtr = std::shared_ptr<const document::Document>;

document::Format syntax_of(const api::HostInventory& inventory) {
  if (inventory.format == "csv") return document::Format::Csv;
  return inventory.format == "yaml" ? document::Format::Yaml : document::Format::Json;
}

Reading no_reading(Freeze reason, std::string_view message) {
  return std::unexpected(ReadFailure{reason, http::bounded_text(message, kMaxFailureSize)});
}

std::expected<document::Page, std::string> parse_page(document::Reader& reader, std::string bytes) {
  if (is_gzip(bytes)) {
    Bytes plain = gunzip(bytes, reader.bytes_left());
    if (!plain) return std::unexpected(plain.error());
    // The swap frees the compressed bytes with `plain`, before the parse.
    bytes.swap(*plain);
  }
  return reader.add_page(std::move(bytes));
}

/// Gives `previous` itself if the new document says the same.
std::expected<DocumentPtr, std::string> finish_document(document::Reader& reader,
                                                        const DocumentPtr& previous) {
  return std::move(reader).finish().transform([&](document::Document read) {
    return previous && *previous == read ? previous
                                         : std::make_shared<const document::Document>(std::move(read));
  });
}

}  // namespace

Loader::Loader(KeyReader keys, std::shared_ptr<const api::HostInventory> inventory)
    : inventory_(std::move(inventory)), source_(make_page_source(std::move(keys), *inventory_)) {}

http::Task<Reading> Loader::load() {
  Fetched fetched = co_await source_->first_page();
  if (!fetched) co_return no_reading(Freeze::FetchFailed, fetched.error());
  if (!*fetched) co_return parsed_;

  std::string& bytes = **fetched;
  const std::string digest = co_await http::run_in_thread([&] { return kube::sha256_of(bytes); });
  if (std::exchange(digest_, digest) != digest) parsed_ = co_await read_pages(std::move(bytes));
  co_return parsed_;
}

http::Task<Reading> Loader::read_pages(std::string first) {
  const auto invalid = [this](std::string_view why) {
    return no_reading(Freeze::InvalidDocument,
                      std::format("cannot use {} as {}: {}", source_->title(), inventory_->format, why));
  };
  document::Reader reader(syntax_of(*inventory_), inventory_->fields,
                          [this](std::string_view key) { return inventory_->forbids(key); });
  PageCheck check(!inventory_->fields.total.empty());
  Bytes bytes = std::move(first);
  for (std::size_t number = 1;; ++number) {
    const auto page = co_await http::run_in_thread([&] { return parse_page(reader, std::move(*bytes)); });
    if (!page)
      co_return invalid(number == 1 ? page.error() : std::format("page {}: {}", number, page.error()));
    if (const auto problem = check.add(*page)) {
      co_return no_reading(Freeze::FetchFailed, std::format("cannot use {}: {}", source_->title(), *problem));
    }
    if (page->next.empty()) break;

    digest_.clear();
    bytes = co_await source_->next_page(page->next);
    if (!bytes)
      co_return no_reading(Freeze::FetchFailed, std::format("page {}: {}", number + 1, bytes.error()));
  }
  const DocumentPtr previous = parsed_.value_or(nullptr);
  const auto whole = co_await http::run_in_thread([&] { return finish_document(reader, previous); });
  co_return whole ? Reading(*whole) : invalid(whole.error());
}

}  // namespace lbo::inventory
