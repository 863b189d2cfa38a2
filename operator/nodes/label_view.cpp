#include "operator/nodes/label_view.hpp"

#include <algorithm>
#include <ranges>

namespace lbo::nodes {

std::optional<std::string_view> LabelView::find(std::string_view key) const {
  const auto stored = node_.labels.find(key);
  const std::string_view owner = ledger_ ? ledger_->owner(&Ledger::Entry::labels, key) : "";
  bool ours = !owner.empty() || api::is_reserved(key);
  for (const auto& [source, claim] : std::views::reverse(earlier_)) {
    const auto wanted = claim->labels.find(key);
    if (wanted && (!claim->frozen || wanted == stored)) return wanted;
    const bool adopts = owner.empty() && std::ranges::contains(claim->adopted_labels, key);
    if (stored && (owner == source || adopts) && claim->keeps_label(key)) return stored;
    ours = ours || adopts;
  }
  return ours ? std::nullopt : stored;
}

}  // namespace lbo::nodes
