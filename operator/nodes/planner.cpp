#include "operator/nodes/planner.hpp"

#include <algorithm>
#include <format>
#include <forward_list>
#include <functional>
#include <map>
#include <memory_resource>
#include <ranges>

#include "operator/api/annotations.hpp"
#include "operator/nodes/ledger.hpp"

namespace lbo::nodes {
namespace {

using Value = std::optional<std::string_view>;

std::string_view noun_of(Edit::Kind kind) {
  return kind == Edit::Kind::Label ? "label" : kind == Edit::Kind::Taint ? "taint" : "annotation";
}

struct Want {
  std::string_view source;
  /// Nothing to leave it as it is.
  Value value;
  bool adopts = false;
  /// The label is a role, which any value satisfies.
  bool is_role = false;
};

/// One label key, annotation key, or taint key and effect, and every source that wants or owns it.
struct Slot {
  Value current;
  std::string_view owner;
  /// What the ledger says was there before any source.
  Value original;
  /// In the order in which their sources apply.
  std::vector<Want> wants;
};

/// One line of a ledger.
struct Ownership {
  std::string_view source;
  Ledger::Section section;
  std::string_view id;
  Value original;
};

/// Nothing if it would be `stored`, as it is on every settled node.
std::optional<Ledger> ledger_of(const std::vector<Ownership>& owned, const Ledger& stored) {
  std::size_t stored_lines = 0;
  for (const Ledger::Entry& entry : std::views::values(stored.sources))
    stored_lines += entry.labels.size() + entry.taints.size() + entry.annotations.size();
  const auto is_stored = [&](const Ownership& line) {
    const auto entry = stored.sources.find(line.source);
    return entry != stored.sources.end() && (entry->second.*line.section).contains(line.id) &&
           line.original.has_value() == stored.originals_in(line.section).contains(line.id);
  };
  if (owned.size() == stored_lines && std::ranges::all_of(owned, is_stored)) return std::nullopt;
  Ledger next;
  for (const auto& [source, section, id, original] : owned) {
    (next.sources[std::string(source)].*section).emplace(id);
    if (original) next.originals_in(section).emplace(id, *original);
  }
  return next;
}

/// Plans the marks of one kind. The rules are the same for all three. All text that it is given outlives it.
class Slots {
 public:
  Slots(Edit::Kind kind, Ledger::Section section, const Ledger& ledger) : kind_(kind), section_(section) {
    for (const auto& [source, entry] : ledger.sources) {
      for (const std::string& id : entry.*section_) set_owner(source, id);
    }
    for (const auto& [id, value] : ledger.originals_in(section_)) slots_[id].original = value;
  }

  void set_owner(std::string_view source, std::string_view id) {
    Slot& slot = slots_[id];
    if (slot.owner.empty()) slot.owner = source;
  }

  /// Once for each one on the node, before any `want` or `keep_owned`.
  void find(std::string_view id, std::string_view value) { slots_[id].current = value; }

  void want(const SourceClaim& by, std::string_view id, std::string_view value) {
    const bool is_role = kind_ == Edit::Kind::Label && std::ranges::contains(by.claim->roles, id);
    Slot& slot = slots_[id];
    if (!by.claim->frozen) {
      slot.wants.push_back({by.source, value, by.claim->adopt, is_role});
    } else if (is_there(slot, value)) {
      slot.wants.push_back({by.source, std::nullopt});
    }
  }

  void keep_owned(std::string_view source, const auto& is_kept) {
    for (auto& [id, slot] : slots_) {
      if (slot.owner == source && is_kept(id)) slot.wants.push_back({source, std::nullopt});
    }
  }

  void resolve(const Exclusions& excluded, Plan& plan, std::vector<Ownership>& owned) {
    for (auto& [id, slot] : slots_) {
      const std::optional<Want> winner = winner_of(id, slot);
      Outcome outcome = outcome_of(id, slot, winner);
      if (excluded.sources.contains(winner ? winner->source : slot.owner) ||
          (outcome.change && excluded.marks.contains(outcome.change->mark()))) {
        outcome = {.owner = slot.owner, .original = slot.original};
      }
      if (outcome.change) plan.edits.push_back(std::move(*outcome.change));
      if (!outcome.owner.empty()) {
        owned.push_back({outcome.owner, section_, id, outcome.original});
        if (outcome.original != slot.original) plan.sources.emplace_back(outcome.owner);
      }
      if (kind_ == Edit::Kind::Annotation && outcome.original && !slot.original)
        plan.unread_originals.emplace_back(id);
      for (const Want& want : slot.wants) {
        if (!want.value || (winner->value ? want.value == winner->value : is_there(slot, *want.value)))
          continue;
        plan.losses.push_back({std::string(want.source), std::string(winner->source),
                               std::format("{} {}", noun_of(kind_), id)});
      }
    }
  }

 private:
  struct Outcome {
    std::optional<Edit> change;
    std::string_view owner;
    Value original;
  };

  [[nodiscard]] bool is_there(const Slot& slot, std::string_view value) const {
    return kind_ == Edit::Kind::Annotation ? slot.current == api::abridged(value) : slot.current == value;
  }

  /// Labels and taints under our prefix are ours with or without a ledger.
  [[nodiscard]] bool is_reserved(std::string_view id) const {
    return kind_ != Edit::Kind::Annotation && api::is_reserved(id);
  }

  /// The last source wins, except that the oldest load balancer holds the taint.
  std::optional<Want> winner_of(std::string_view id, Slot& slot) const {
    // A source that only keeps a missing mark must not block a source that would add the mark.
    if (!slot.current &&
        std::ranges::any_of(slot.wants, [](const Want& want) { return want.value.has_value(); })) {
      std::erase_if(slot.wants, [](const Want& want) { return !want.value; });
    }
    if (!std::ranges::all_of(slot.wants, &Want::is_role))
      std::erase_if(slot.wants, std::mem_fn(&Want::is_role));
    if (slot.wants.empty()) return std::nullopt;
    return is_reserved(id) ? slot.wants.front() : slot.wants.back();
  }

  [[nodiscard]] Outcome outcome_of(std::string_view id, const Slot& slot,
                                   const std::optional<Want>& winner) const {
    const bool ours = !slot.owner.empty() || is_reserved(id);
    if (!winner) return {ours ? release(id, slot) : std::nullopt};
    if (!winner->value) {
      // An original needs an owner, or it would be forgotten.
      const bool owns = slot.owner == winner->source || slot.original;
      return {.owner = owns ? winner->source : "", .original = slot.original};
    }
    const bool adopted = std::ranges::any_of(
        slot.wants, [&](const Want& want) { return want.adopts && want.value == winner->value; });
    if (is_there(slot, *winner->value)) {
      // A value that someone else had put there first stays theirs, unless a source adopts it.
      return {.owner = ours || adopted ? winner->source : "", .original = adopted ? Value() : slot.original};
    }
    // Someone else gave the role its value, as k3s does. It is theirs from now on.
    const bool set_by_other =
        slot.owner.empty() || std::ranges::contains(slot.wants, slot.owner, &Want::source);
    if (winner->is_role && slot.current && set_by_other) return {};
    const Value original = ours ? slot.original : slot.current;
    return {edit(id, slot, *winner), winner->source, adopted ? Value() : original};
  }

  /// Puts the original back, or removes a mark that had none.
  [[nodiscard]] std::optional<Edit> release(std::string_view id, const Slot& slot) const {
    if (slot.original ? is_there(slot, *slot.original) : !slot.current) return std::nullopt;
    Edit released = edit(id, slot, {slot.owner, slot.original});
    released.restores = slot.original.has_value();
    return released;
  }

  [[nodiscard]] Edit edit(std::string_view id, const Slot& slot, const Want& want) const {
    const auto colon = kind_ == Edit::Kind::Taint ? id.rfind(':') : std::string::npos;
    return {.kind = kind_,
            .key = std::string(id.substr(0, colon)),
            .effect = colon == std::string::npos ? "" : std::string(id.substr(colon + 1)),
            .before = std::optional<std::string>(slot.current),
            .after = std::optional<std::string>(want.value),
            .source = std::string(want.source),
            .previous_owner = std::string(slot.owner)};
  }

  Edit::Kind kind_;
  Ledger::Section section_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::map<std::string_view, Slot> slots_{&arena_};
};

/// Returns the ledger that goes with the plan, if that is another.
std::optional<Ledger> plan_marks(const api::Node& node, const Ledger& ledger,
                                 std::span<const SourceClaim> claims, const Exclusions& excluded,
                                 Plan& plan) {
  std::forward_list<std::string> taint_ids;
  const auto id_of = [&](const api::Taint& taint) -> std::string_view {
    return taint_ids.emplace_front(taint.id());
  };
  Slots labels(Edit::Kind::Label, &Ledger::Entry::labels, ledger);
  Slots taints(Edit::Kind::Taint, &Ledger::Entry::taints, ledger);
  Slots annotations(Edit::Kind::Annotation, &Ledger::Entry::annotations, ledger);
  for (const auto& [key, value] : node.labels) labels.find(key.view(), value.view());
  for (const api::Taint& taint : node.taints) taints.find(id_of(taint), taint.value.view());
  for (const auto& [key, value] : node.annotations) annotations.find(key.view(), value.view());

  for (const SourceClaim& by : claims) {
    const Claim& claim = *by.claim;
    for (const std::string& key : claim.adopted_labels) {
      if (!std::ranges::contains(node.rancher_labels, key, &kube::Symbol::view)) continue;
      if (excluded.sources.contains(by.source)) continue;
      labels.set_owner(by.source, key);
      plan.adopted.push_back(key);
      plan.sources.emplace_back(by.source);
    }
    if (claim.frozen || !claim.kept_labels.empty()) {
      labels.keep_owned(by.source, [&](std::string_view key) { return claim.keeps_label(key); });
    }
    if (claim.frozen) {
      for (Slots* slots : {&taints, &annotations})
        slots->keep_owned(by.source, [](std::string_view) { return true; });
    }
    for (const auto& [key, value] : claim.labels) labels.want(by, key.view(), value.view());
    for (const api::Taint& taint : claim.taints) taints.want(by, id_of(taint), taint.value.view());
    for (const auto& [key, value] : claim.annotations) annotations.want(by, key.view(), value.view());
  }

  std::vector<Ownership> owned;
  for (Slots* slots : {&labels, &taints, &annotations}) slots->resolve(excluded, plan, owned);
  return ledger_of(owned, ledger);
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

std::string Edit::mark() const {
  return std::format("{} {}{}{}", noun_of(kind), key, effect.empty() ? "" : ":", effect);
}

std::string Edit::to_string() const {
  const std::string& value = after ? *after : *before;
  const char sign = after ? '+' : '-';
  if (kind == Kind::Taint) return std::format("{}taint {}", sign, api::Taint(key, value, effect).to_string());
  if (!after) return "-" + mark();
  return std::format("+{}={}", mark(), kind == Kind::Annotation ? api::abridged(value) : value);
}

Plan plan(const api::Node& node, std::span<const SourceClaim> claims, const Exclusions& excluded) {
  Plan result;
  if (claims.empty() && !has_our_marks(node)) return result;

  if (const auto ledger = read_ledger(node.ledger); !*ledger) {
    plan_marks(node, Ledger(), claims, excluded, result);
    std::erase_if(result.edits, [](const Edit& edit) { return edit.before || !api::is_reserved(edit.key); });
    result.adopted.clear();
    result.unread_originals.clear();
    result.sources.clear();
    result.unreadable_ledger = ledger->error();
  } else if (const auto next = plan_marks(node, **ledger, claims, excluded, result)) {
    result.ledger = next->to_string();
    add_sources_that_differ(*next, **ledger, result.sources);
    add_sources_that_differ(**ledger, *next, result.sources);
  }

  for (const Edit& edit : result.edits) {
    if (!edit.source.empty()) result.sources.push_back(edit.source);
  }
  std::ranges::sort(result.sources);
  result.sources.erase(std::ranges::unique(result.sources).begin(), result.sources.end());
  return result;
}

}  // namespace lbo::nodes
