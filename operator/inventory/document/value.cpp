#include "operator/inventory/document/value.hpp"

#include <set>
#include <span>

#include "operator/inventory/document/refusal.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

constexpr std::string_view kMergeKey = "<<";

struct Member {
  std::string_view key;
  const Value* value = nullptr;
};

/// With YAML's merge keys applied: a map's own keys win, then those of the first map merged.
std::vector<Member> members_of(const Value& map) {
  std::vector<Member> members;
  std::vector<const Value*> merged;
  for (std::size_t i = 0; i + 1 < map.items.size(); i += 2) {
    const Value& value = map.items[i + 1];
    if (map.items[i].text != kMergeKey) {
      members.push_back({map.items[i].text, &value});
      continue;
    }
    for (const Value& base :
         value.kind == Value::Kind::List ? std::span(value.items) : std::span(&value, 1)) {
      if (base.kind != Value::Kind::Map) {
        throw Refusal("a merge key (<<) must be given a map or a list of maps");
      }
      merged.push_back(&base);
    }
  }
  if (merged.empty()) return members;

  std::set<std::string_view> taken;
  for (const Member& member : members) taken.insert(member.key);
  for (const Value* base : merged) {
    for (const Member& member : members_of(*base)) {
      if (taken.insert(member.key).second) members.push_back(member);
    }
  }
  return members;
}

const Value* field_of(const std::vector<Member>& members, std::string_view name, std::string_view place) {
  const Value* found = nullptr;
  for (const Member& member : members) {
    if (lower_case(trimmed(member.key)) != name) continue;
    if (found != nullptr) throw Refusal("{} has {} twice; give each host an entry of its own", place, name);
    found = member.value;
  }
  return found;
}

std::vector<Entry::Label> labels_of(const Value& map) {
  std::vector<Entry::Label> labels;
  for (const auto& [key, value] : members_of(map)) {
    if (value->kind == Value::Kind::Text) {
      labels.push_back({key, value->text});
    } else if (value->kind != Value::Kind::Null) {
      labels.push_back({key, std::nullopt});
    }
  }
  return labels;
}

}  // namespace

Entry entry_of(const Value& value, std::string place) {
  if (value.kind != Value::Kind::Map) {
    throw Refusal("{} is not a map; write each host as {{hostname, labels}}", place);
  }
  const std::vector<Member> members = members_of(value);
  const Value* const hostname = field_of(members, "hostname", place);
  const Value* const labels = field_of(members, "labels", place);

  Entry entry{.place = std::move(place)};
  if (hostname != nullptr) entry.hostname = hostname->text;
  if (labels != nullptr && labels->kind == Value::Kind::Map) {
    entry.labels = labels_of(*labels);
  } else if (labels != nullptr && labels->kind != Value::Kind::Null) {
    entry.doubt = "labels must be a map of keys to values";
  } else if (members.size() > (labels != nullptr ? 2 : 1)) {
    // A misspelt field or a lost indent must not read as "no labels", which would remove them all.
    entry.doubt =
        "the host has other fields but no labels; put its labels in a map named labels, or write {}";
  }
  return entry;
}

}  // namespace lbo::inventory::document
