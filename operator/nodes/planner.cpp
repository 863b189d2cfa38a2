#include "operator/nodes/planner.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "operator/nodes/ledger.hpp"

namespace lbo::nodes {
namespace {

using Value = std::optional<std::string_view>;

struct Want {
  std::string_view source;
  /// Nothing to leave it as it is.
  Value value;
};

/// One label key, or one taint key and effect, and everyone with a stake in it.
struct Slot {
  Value current;
  std::string_view owner;
  /// In the order in which their sources apply.
  std::vector<Want> wants;
};

/// Plans labels, or taints: the rules are the same for both.
class Slots {
 public:
  Slots(Edit::Kind kind, const Ledger& ledger)
      : kind_(kind), section_(kind == Edit::Kind::Label ? &Ledger::Entry::labels : &Ledger::Entry::taints) {
    for (const auto& [source, entry] : ledger.sources) {
      for (const std::string& id : entry.*section_) adopt(source, id);
    }
  }

  void adopt(std::string_view source, const std::string& id) {
    Slot& slot = slots_[id];
    if (slot.owner.empty()) slot.owner = source;
  }

  /// Once for each one on the node, before any `want` or `keep`.
  void find(std::string id, std::string_view value) { slots_[std::move(id)].current = value; }

  void want(const SourceClaim& by, std::string id, std::string_view value) {
    Slot& slot = slots_[std::move(id)];
    if (!by.claim->frozen) {
      slot.wants.push_back({by.source, value});
    } else if (slot.current == value) {
      slot.wants.push_back({by.source, std::nullopt});
    }
  }

  void keep_owned(std::string_view source, const auto& is_kept) {
    for (auto& [id, slot] : slots_) {
      if (slot.owner == source && is_kept(id)) slot.wants.push_back({source, std::nullopt});
    }
  }

  void resolve(Plan& plan, Ledger& next) {
    for (auto& [id, slot] : slots_) {
      const bool ours = !slot.owner.empty() || api::is_reserved(id);
      const std::optional<Want> winner = winner_of(id, slot);
      if (!winner) {
        if (ours && slot.current) plan.edits.push_back(edit(id, slot, {slot.owner, std::nullopt}));
        continue;
      }
      const Value value = winner->value ? winner->value : slot.current;
      if (value != slot.current) plan.edits.push_back(edit(id, slot, *winner));
      // A value that someone else had put there first stays theirs.
      const bool owned = winner->value ? ours || value != slot.current : slot.owner == winner->source;
      if (owned) (next.sources[std::string(winner->source)].*section_).insert(id);
      for (const Want& want : slot.wants) {
        if (!want.value || want.value == value) continue;
        plan.losses.push_back({std::string(want.source), std::string(winner->source),
                               (kind_ == Edit::Kind::Label ? "label " : "taint ") + id});
      }
    }
  }

 private:
  /// The last source wins, except that the oldest load balancer holds the taint.
  static std::optional<Want> winner_of(std::string_view id, Slot& slot) {
    // Keeping what is not there must not stand in the way of a source that would put it there.
    if (!slot.current &&
        std::ranges::any_of(slot.wants, [](const Want& want) { return want.value.has_value(); })) {
      std::erase_if(slot.wants, [](const Want& want) { return !want.value; });
    }
    if (slot.wants.empty()) return std::nullopt;
    return api::is_reserved(id) ? slot.wants.front() : slot.wants.back();
  }

  [[nodiscard]] Edit edit(const std::string& id, const Slot& slot, const Want& want) const {
    const auto colon = kind_ == Edit::Kind::Taint ? id.rfind(':') : std::string::npos;
    return {.kind = kind_,
            .key = id.substr(0, colon),
            .effect = colon == std::string::npos ? "" : id.substr(colon + 1),
            .before = std::optional<std::string>(slot.current),
            .after = std::optional<std::string>(want.value),
            .source = std::string(want.source),
            .previous_owner = std::string(slot.owner)};
  }

  Edit::Kind kind_;
  Ledger::Section section_;
  std::map<std::string, Slot> slots_;
};

/// Returns the ledger that goes with the plan.
Ledger plan_marks(const api::Node& node, const Ledger& ledger, std::span<const SourceClaim> claims,
                  Plan& plan) {
  Slots labels(Edit::Kind::Label, ledger);
  Slots taints(Edit::Kind::Taint, ledger);
  for (const auto& [key, value] : node.labels) labels.find(key.str(), value.view());
  for (const api::Taint& taint : node.taints) taints.find(taint.id(), taint.value.view());

  for (const SourceClaim& by : claims) {
    for (const std::string& key : by.claim->adopted_labels) {
      if (!std::ranges::contains(node.rancher_labels, key, &kube::Symbol::view)) continue;
      labels.adopt(by.source, key);
      plan.adopted.push_back(key);
      plan.sources.emplace_back(by.source);
    }
    labels.keep_owned(by.source, [&](std::string_view key) { return by.claim->keeps_label(key); });
    taints.keep_owned(by.source, [&](std::string_view) { return by.claim->frozen; });
    for (const auto& [key, value] : by.claim->labels) labels.want(by, key.str(), value.view());
    for (const api::Taint& taint : by.claim->taints) taints.want(by, taint.id(), taint.value.view());
  }
  Ledger next;
  labels.resolve(plan, next);
  taints.resolve(plan, next);
  return next;
}

void add_sources_that_differ(const Ledger& a, const Ledger& b, std::vector<std::string>& sources) {
  for (const auto& [source, entry] : a.sources) {
    const auto other = b.sources.find(source);
    if (other == b.sources.end() || other->second != entry) sources.push_back(source);
  }
}

bool has_our_marks(const api::Node& node) {
  const auto reserved = [](const auto& mark) { return api::is_reserved(mark.key.view()); };
  return !node.ledger.empty() || std::ranges::any_of(node.labels, reserved) ||
         std::ranges::any_of(node.taints, reserved);
}

}  // namespace

bool Edit::overwrites_foreign() const {
  return before && after && previous_owner.empty() && !api::is_reserved(key);
}

std::string Edit::to_string() const {
  const std::string& value = after ? *after : *before;
  const char sign = after ? '+' : '-';
  if (kind == Kind::Taint) return std::format("{}taint {}", sign, api::Taint(key, value, effect).to_string());
  return after ? std::format("+label {}={}", key, value) : "-label " + key;
}

Plan plan(const api::Node& node, std::span<const SourceClaim> claims) {
  Plan result;
  if (claims.empty() && !has_our_marks(node)) return result;

  if (const auto ledger = read_ledger(node.ledger); !*ledger) {
    plan_marks(node, Ledger(), claims, result);
    std::erase_if(result.edits, [](const Edit& edit) { return edit.before || !api::is_reserved(edit.key); });
    result.adopted.clear();
    result.sources.clear();
    result.unreadable_ledger = ledger->error();
  } else if (const Ledger next = plan_marks(node, **ledger, claims, result); next != **ledger) {
    result.ledger = next.to_string();
    add_sources_that_differ(next, **ledger, result.sources);
    add_sources_that_differ(**ledger, next, result.sources);
  }

  for (const Edit& edit : result.edits) {
    if (!edit.source.empty()) result.sources.push_back(edit.source);
  }
  std::ranges::sort(result.sources);
  result.sources.erase(std::ranges::unique(result.sources).begin(), result.sources.end());
  return result;
}

}  // namespace lbo::nodes
