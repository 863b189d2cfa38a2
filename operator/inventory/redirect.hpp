#pragma once

#include <expected>
#include <string>
#include <string_view>

namespace lbo::inventory {

/// One request on the way to a document.
struct Hop {
  /// `scheme://host:port`, in one spelling. All that may be shown, since a path or a query can be a secret.
  std::string origin;
  /// Path and query.
  std::string target;
  /// False from the first redirect to another origin on.
  bool carries_token = true;

  /// `url` is that of a valid HostInventory.
  static Hop first(std::string_view url);
  /// Where a `Location` header leads, or why it is not followed.
  [[nodiscard]] std::expected<Hop, std::string> redirected(std::string_view location) const;
  /// Where the link to the next page leads, which must be at `home`, the origin of the inventory's URL.
  [[nodiscard]] std::expected<Hop, std::string> linked(std::string_view link, std::string_view home) const;
  /// This URL with the query of the link to the next page. The rest of the link is ignored.
  [[nodiscard]] std::expected<Hop, std::string> with_query_of(std::string_view link) const;

  friend bool operator==(const Hop&, const Hop&) = default;
};

}  // namespace lbo::inventory
