#pragma once

#include <chrono>
#include <expected>
#include <memory>
#include <optional>
#include <string>

#include "informer/http/client.hpp"
#include "operator/inventory/key_reader.hpp"
#include "operator/inventory/redirect.hpp"

namespace lbo::inventory {

/// A document; nothing if it is the one that was fetched last; or a message that names cause and remedy.
using Fetched = std::expected<std::optional<std::string>, std::string>;

/// Fetches one URL, one time after another, and remembers its ETag.
class HttpFetcher {
 public:
  struct Options {
    /// For all of one fetch: reading the token and the CA, each redirect, and the body.
    http::Duration timeout{};
    std::string accept;
    /// Whether the format shows by itself that a document was cut off.
    bool has_end_marker = false;
  };

  HttpFetcher(const KeyReader& keys, api::HttpSource source, Options options);

  http::Task<Fetched> fetch();
  [[nodiscard]] const std::string& origin() const { return first_.origin; }

 private:
  struct Attempt {
    std::chrono::steady_clock::time_point deadline;
    std::string token;
    std::string ca;
  };
  struct Validator {
    Hop hop;
    std::string etag;
  };

  http::Task<std::expected<Attempt, std::string>> prepare();
  http::Task<std::expected<http::Response, std::string>> get(const Hop& hop, const Attempt& attempt);
  std::expected<void, std::string> connect(const http::Executor& executor, const Hop& hop,
                                           const Attempt& attempt);
  Fetched conclude(const Hop& hop, http::Response response);
  [[nodiscard]] bool revalidates(const Hop& hop) const { return validator_ && validator_->hop == hop; }
  [[nodiscard]] std::string failure(const Hop& hop, std::string_view cause) const;

  const KeyReader& keys_;
  api::HttpSource source_;
  Options options_;
  Hop first_;
  std::optional<Validator> validator_;
  /// The client is kept for as long as its endpoint is the one needed, as loading a trust store is slow.
  http::Endpoint endpoint_;
  std::unique_ptr<http::Client> client_;
};

}  // namespace lbo::inventory
