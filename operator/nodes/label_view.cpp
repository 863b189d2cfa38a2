#include "operator/nodes/label_view.hpp"

#include <algorithm>
#include <ranges>

namespace lbo::nodes {

std::optional<std::string_view> LabelView::find(std::string_view key) const {
  const auto stored = node_.labels.find(key);
  // Only the owner of a label that is there matters, and most keys that selectors ask for are not.
  const auto ledger = stored || has_originals(node_.ledger.view()) ? read_ledger(node_.ledger) : nullptr;
  std::string_view owner;
  std::optional<std::string_view> original;
  if (ledger && *ledger) {
    const auto found = (*ledger)->label_owners.find(key);
    if (found != (*ledger)->label_owners.end()) owner = found->second;
    const Ledger::Values& originals = (*ledger)->originals.labels;
    if (const auto first = originals.find(key); first != originals.end()) original = first->second;
  }
  bool ours = !owner.empty() || api::is_reserved(key);
  std::optional<std::string_view> role;
  for (const auto& [source, claim] : std::views::reverse(earlier_)) {
    const auto wanted = claim->labels.find(key);
    if (wanted && std::ranges::contains(claim->roles, key)) {
      if (!role) role = owner.empty() || owner == source ? stored.value_or(*wanted) : *wanted;
    } else if (wanted && (!claim->frozen || wanted == stored)) {
      return wanted;
    }
    const bool adopts = owner.empty() && std::ranges::contains(claim->adopted_labels, key);
    if (stored && (owner == source || adopts) && claim->keeps_label(key)) return stored;
    ours = ours || adopts;
  }
  if (role) return role;
  return ours ? original : stored;
}

}  // namespace lbo::nodes
