#include "operator/inventory/page_check.hpp"

#include <algorithm>
#include <charconv>
#include <format>

namespace lbo::inventory {

std::optional<std::string> PageCheck::add(const document::Page& page) {
  ++pages_;
  entries_ += page.entries;
  if (!page.next.empty() && !links_.insert(std::hash<std::string>()(page.next)).second) {
    return std::format(
        "the next link of page {} leads back to an earlier page, in a loop; correct the server", pages_);
  }
  if (auto problem = counted_ && (total_ || !page.total_is_null) ? check_total(page) : std::nullopt)
    return problem;
  if (std::ranges::any_of(page.identities, [this](std::size_t id) { return identities_.contains(id); })) {
    return "a host is on two pages, so the list changed while it was read, or its order is not stable; if "
           "this lasts, add ordering=id to the URL, or sort=id for Nautobot";
  }
  identities_.insert(page.identities.begin(), page.identities.end());
  if (!page.next.empty() && pages_ == kMaxPages) {
    return std::format("the list has over {} pages; ask for larger ones", kMaxPages);
  }
  return std::nullopt;
}

std::optional<std::string> PageCheck::check_total(const document::Page& page) {
  std::size_t total = 0;
  const char* const end = page.total.data() + page.total.size();
  if (const auto parsed = std::from_chars(page.total.data(), end, total);
      parsed.ec != std::errc() || parsed.ptr != end) {
    return std::format("page {} has no count of all hosts; give the URL of a list, or correct spec.format",
                       pages_);
  }
  if (total_.value_or(total) != total) {
    return std::format("the count changed from {} to {} while the pages were read; it is read again shortly",
                       *total_, total);
  }
  total_ = total;
  const bool is_last = page.next.empty() || page.entries == 0;
  if (entries_ > total || (is_last && entries_ != total)) {
    return std::format(
        "the count is {}, but the pages hold {} entries; remove any offset from the URL, and check the "
        "server",
        total, entries_);
  }
  return std::nullopt;
}

}  // namespace lbo::inventory
