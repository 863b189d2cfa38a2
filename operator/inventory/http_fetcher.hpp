#pragma once

#include <chrono>
#include <expected>
#include <memory>
#include <optional>
#include <string>

#include "informer/http/client.hpp"
#include "operator/inventory/page_source.hpp"
#include "operator/inventory/redirect.hpp"

namespace lbo::inventory {

/// Fetches the pages of one URL, and remembers the ETag of a document that has only one.
class HttpFetcher final : public PageSource {
 public:
  struct Options {
    /// For all of one page: reading the token and the CA, each redirect, and the body.
    http::Duration timeout{};
    std::string accept;
    /// Whether the format shows by itself that a document was cut off.
    bool has_end_marker = false;
    /// As in `InventoryFields`.
    bool next_is_query = false;
  };

  HttpFetcher(KeyReader keys, api::HttpSource source, Options options);

  http::Task<Fetched> first_page() override;
  http::Task<Bytes> next_page(std::string link) override;
  [[nodiscard]] std::string title() const override { return "the reply from " + first_.origin; }

 private:
  /// What the requests of one read share.
  struct ReadState {
    http::Deadline started;
    /// For the page that is being fetched.
    http::Deadline deadline;
    /// The value of the header, or empty.
    std::string authorization;
    std::string ca;
    /// Where the latest page came from.
    Hop latest;
  };
  struct Validator {
    Hop hop;
    std::string etag;
  };

  http::Task<std::expected<ReadState, std::string>> prepare();
  http::Task<Fetched> fetch(Hop hop);
  http::Task<std::expected<http::Response, std::string>> get(const Hop& hop);
  std::expected<void, std::string> connect(const http::Executor& executor, const Hop& hop);
  Fetched conclude(const Hop& hop, http::Response response);
  [[nodiscard]] bool revalidates(const Hop& hop) const { return validator_ && validator_->hop == hop; }
  [[nodiscard]] std::string failure(const Hop& hop, std::string_view cause) const;

  KeyReader keys_;
  api::HttpSource source_;
  Options options_;
  Hop first_;
  ReadState read_;
  std::optional<Validator> validator_;
  /// The client is kept for as long as its endpoint is the one needed, as loading a trust store is slow.
  http::Endpoint endpoint_;
  std::unique_ptr<http::Client> client_;
};

}  // namespace lbo::inventory
