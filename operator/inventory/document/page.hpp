#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lbo::inventory::document {

/// What one page says about the list that it is a part of.
struct Page {
  /// The URL of the next page. Empty on the last.
  std::string next;
  /// How many entries all pages are said to hold, as written. Empty if the page does not say.
  std::string total;
  /// The page gives null as its total, as NetBox does when it pages by cursor.
  bool total_is_null = false;
  /// How many this page holds, usable or not.
  std::size_t entries = 0;
  /// A hash of the id and the hostname of each entry that has both.
  std::vector<std::size_t> identities;
};

}  // namespace lbo::inventory::document
