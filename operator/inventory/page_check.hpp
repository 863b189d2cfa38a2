#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_set>

#include "operator/inventory/document/page.hpp"

namespace lbo::inventory {

/// As many as the largest inventory has, at NetBox's 50 hosts to a page.
inline constexpr std::size_t kMaxPages = 2'000;

/// Checks that the pages of one read make up one whole list. A list that is edited between two requests
/// shifts, and a host that falls between the pages would lose its labels.
class PageCheck {
 public:
  /// `counted`: each page must say how many entries there are in all, or all must give null for that. Paging
  /// by cursor has no count, and needs none, as an edit does not shift its pages.
  explicit PageCheck(bool counted) : counted_(counted) {}

  /// Why the read cannot be used, if this page shows that.
  [[nodiscard]] std::optional<std::string> add(const document::Page& page);

 private:
  [[nodiscard]] std::optional<std::string> check_total(const document::Page& page);

  bool counted_;
  std::size_t pages_ = 0;
  std::size_t entries_ = 0;
  std::optional<std::size_t> total_;
  /// Both hold hashes.
  std::unordered_set<std::size_t> links_;
  std::unordered_set<std::size_t> identities_;
};

}  // namespace lbo::inventory
