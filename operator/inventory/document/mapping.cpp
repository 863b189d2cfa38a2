#include "operator/inventory/document/mapping.hpp"

#include <algorithm>
#include <format>
#include <optional>
#include <tuple>

#include "informer/kube/labels.hpp"
#include "operator/inventory/document/refusal.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

/// The member that a path starts with, in any letter case. A key may itself hold dots, so the longest wins,
/// and then the one that is spelt exactly.
std::optional<Member> first_step(const std::vector<Member>& members, std::string_view path,
                                 std::string_view place) {
  const auto rank = [&](std::string_view key) { return std::tuple(key.size(), path.starts_with(key)); };
  std::optional<Member> best;
  bool twice = false;
  for (const Member& member : members) {
    const std::string_view key = without_padding(member.key);
    if (key.empty() || !equal_in_any_case(key, path.substr(0, key.size()))) continue;
    if (key.size() < path.size() && path[key.size()] != '.') continue;
    if (best && rank(key) < rank(best->key)) continue;
    twice = best && rank(key) == rank(best->key);
    best = Member{key, member.value};
  }
  if (twice)
    throw Refusal("{} has {} twice; give each host an entry of its own", place, lower_case(best->key));
  return best;
}

/// The `value` of a map that holds only that and a `label`; null for anything else.
const Value* value_of_choice(const Value& choice) {
  if (choice.kind != Value::Kind::Map) return nullptr;
  const std::vector<Member> members = members_of(choice);
  const auto value = std::ranges::find(members, "value", &Member::key);
  const bool is_choice =
      members.size() == 2 && value != members.end() && std::ranges::contains(members, "label", &Member::key);
  return is_choice ? value->value : nullptr;
}

/// For a document that names the keys itself, in a map named `labels`.
void add_own_labels(Entry& entry, const Value& host) {
  const std::vector<Member> members = members_of(host);
  const std::optional<Member> labels = first_step(members, "labels", entry.place);
  const Value::Kind kind = labels ? labels->value->kind : Value::Kind::Null;
  if (kind == Value::Kind::Map) {
    for (const auto& [key, value] : members_of(*labels->value)) {
      if (value->kind == Value::Kind::Text) {
        entry.labels.push_back({std::string(key), value->text});
      } else if (value->kind != Value::Kind::Null) {
        entry.labels.push_back({std::string(key), std::nullopt});
      }
    }
  } else if (kind != Value::Kind::Null) {
    entry.defect = "labels must be a map of keys to values";
  } else if (members.size() > (labels ? 2 : 1)) {
    // A misspelt field or a lost indent must not read as "no labels", which would remove them all.
    entry.defect =
        "the host has other fields but no labels; put its labels in a map named labels, write {}, or set "
        "spec.fields.labels";
  }
}

}  // namespace

void add_mapped(Entry& entry, const api::InventoryFields::Label& label, std::string_view text, bool slugify) {
  const bool may_be_cut = text.size() >= kMaxTextSize;
  if (!may_be_cut) text = without_padding(text);
  if (text.empty()) return;
  if (!label.is_pattern()) {
    entry.labels.push_back({label.key, text});
    return;
  }
  const auto key_for = [&](std::string_view item) {
    return std::string(label.key).replace(label.key.find('*'), 1, item);
  };
  std::string key = key_for(text);
  if (slugify && !may_be_cut && informer::kube::label_key_problem(key)) key = key_for(slug(text));
  entry.labels.push_back({std::move(key), "true"});
}

Entry Mapping::entry_of(const Value& host, std::string place) {
  if (host.kind != Value::Kind::Map) {
    throw Refusal("{} is not a map; write each host as {{hostname, labels}}", place);
  }
  Entry entry{.place = std::move(place)};
  if (const Lookup name = find(host, fields_.hostname, entry.place);
      !name.through_list && !name.values.empty()) {
    entry.hostname = name.values.front()->text;
  }
  if (fields_.labels.empty()) add_own_labels(entry, host);
  for (const api::InventoryFields::Label& label : fields_.labels) add_label(entry, host, label);
  return entry;
}

void Mapping::add_label(Entry& entry, const Value& host, const api::InventoryFields::Label& label) {
  const Lookup found = find(host, label.path, entry.place);
  for (const Value* value : found.values) {
    if (value->kind == Value::Kind::Null) continue;
    if (value->kind == Value::Kind::Text && (label.is_pattern() || !found.through_list)) {
      add_mapped(entry, label, value->text, fields_.slugify);
    } else if (label.is_pattern()) {
      entry.defect =
          std::format("{} leads to a map; add one of its keys to the path: {}", label.path, keys_of(*value));
    } else {
      entry.labels.push_back({label.key, std::nullopt});
    }
  }
}

std::string_view Mapping::id_of(const Value& host) const {
  const std::optional<Member> id = first_step(members_of(host), fields_.id, "an entry");
  return id ? std::string_view(id->value->text) : std::string_view();
}

void Mapping::follow(const Value& value, std::string_view path, std::string_view place,
                     Lookup& lookup) const {
  if (value.kind == Value::Kind::List) {
    lookup.through_list = true;
    // An empty list at the end of the path is there all the same.
    static const Value kNull;
    if (path.empty() && value.items.empty()) lookup.values.push_back(&kNull);
    for (const Value& item : value.items) follow(item, path, place, lookup);
  } else if (path.empty()) {
    const Value* const chosen = fields_.has_choices ? value_of_choice(value) : nullptr;
    lookup.values.push_back(chosen != nullptr ? chosen : &value);
  } else if (fields_.has_choices && value.kind == Value::Kind::Text && equal_in_any_case(path, "value")) {
    // Before 4.7, NetBox gives a custom field's choice as the bare value.
    lookup.values.push_back(&value);
  } else if (const auto step = first_step(members_of(value), path, place)) {
    follow(*step->value, path.substr(std::min(path.size(), step->key.size() + 1)), place, lookup);
  } else if (value.kind != Value::Kind::Null && lookup.dead_end == nullptr) {
    lookup.dead_end = &value;
    lookup.rest = path;
  }
}

Mapping::Lookup Mapping::find(const Value& host, const std::string& path, std::string_view place) {
  Lookup lookup;
  follow(host, path, place, lookup);
  PathUse& use = uses_[path];
  use.found = use.found || !lookup.values.empty();
  if (!use.found && lookup.dead_end != nullptr && use.first_miss.empty()) {
    const std::size_t walked = path.size() - lookup.rest.size();
    const std::string where =
        walked == 0 ? std::string(place) : std::format("{} of {}", path.substr(0, walked - 1), place);
    use.first_miss = lookup.dead_end->kind == Value::Kind::Map
                         ? std::format("{} has no {}, only {}", where, lookup.rest, keys_of(*lookup.dead_end))
                         : std::format("{} is a plain value", where);
  }
  return lookup;
}

void Mapping::check_paths() const {
  for (const auto& [path, use] : uses_) {
    if (!use.found && !use.first_miss.empty()) {
      throw Refusal("no host has the field {}; correct spec.fields or the document: {}", path,
                    use.first_miss);
    }
  }
}

}  // namespace lbo::inventory::document
