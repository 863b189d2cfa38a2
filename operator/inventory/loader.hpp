#pragma once

#include <array>
#include <memory>
#include <optional>

#include "operator/inventory/http_fetcher.hpp"
#include "operator/inventory/reading.hpp"

namespace lbo::inventory {

/// Fetches and reads the document of one version of a valid inventory, one time after another.
class Loader {
 public:
  Loader(KeyReader keys, std::shared_ptr<const api::HostInventory> inventory);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;

  /// Equal to the last good result, pointer and all, if the document still says the same.
  http::Task<Reading> load();

 private:
  using Digest = std::array<unsigned char, 32>;

  http::Task<Fetched> fetch();
  void parse(std::string bytes);
  [[nodiscard]] std::string source_title() const;

  KeyReader keys_;
  std::shared_ptr<const api::HostInventory> inventory_;
  std::optional<HttpFetcher> http_;
  /// Of the bytes behind `parsed_`, which are not kept.
  std::optional<Digest> digest_;
  Reading parsed_;
};

}  // namespace lbo::inventory
