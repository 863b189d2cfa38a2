#include "operator/inventory/document/list_reader.hpp"

#include <format>
#include <functional>
#include <utility>

#include "operator/inventory/document/refusal.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

bool ends_in_null(const Value& value) {
  return value.items.empty() ? value.kind == Value::Kind::Null : ends_in_null(value.items.back());
}

}  // namespace

void ListReader::open(Value::Kind container) {
  const api::InventoryFields& fields = mapping_.fields();
  if (open_.empty()) {
    if (container != (fields.items.empty() ? Value::Kind::List : Value::Kind::Map)) refuse_root();
    if (saw_list_) {
      throw Refusal(
          "the file holds a second document; make it one list, evenly indented, with no --- inside");
    }
  }
  if (open_.size() == kMaxDepth) {
    throw Refusal("{} is nested deeper than {} levels; remove the nested data", place(), kMaxDepth);
  }
  if (is_at(fields.next)) {
    throw Refusal("{} is a list or a map; make spec.fields.next the path of the next page's URL",
                  fields.next);
  }
  if (container == Value::Kind::List && (open_.empty() || is_at(fields.items))) {
    if (std::exchange(saw_list_, true))
      throw Refusal("the document has {} twice; keep one list", fields.items);
    list_depth_ = open_.size() + 1;
  }
  open_.push_back({.kind = container});
}

const Value& ListReader::close() {
  if (open_.size() == list_depth_) list_depth_ = 0;
  Value value = std::move(open_.back());
  open_.pop_back();
  if (!open_.empty()) return put(std::move(value));
  if (!saw_list_) {
    throw Refusal(
        "the document has no list at {}; correct spec.fields.items or spec.format. At its top it has {}",
        mapping_.fields().items, keys_of(value));
  }
  return latest_ = std::move(value);
}

const Value& ListReader::text(std::string_view text) {
  if (open_.empty()) refuse_root();
  if (is_at(mapping_.fields().total)) page_.total = text.substr(0, kMaxTextSize);
  if (is_at(mapping_.fields().next)) {
    if (text.size() > kMaxLinkSize) {
      throw Refusal("the next page's URL is over {} bytes; use a shorter query", kMaxLinkSize);
    }
    page_.next = text;
  }
  return put({.kind = Value::Kind::Text, .text = std::string(text.substr(0, kMaxTextSize))});
}

const Value& ListReader::null() {
  if (!open_.empty() && is_at(mapping_.fields().total)) page_.total_is_null = true;
  // YAML has an empty document on either side of a spare `---`.
  return open_.empty() ? latest_ = {} : put({});
}

bool ListReader::is_at(std::string_view path) const {
  if (in_list() || path.empty()) return false;
  std::string here;
  for (const Value& container : open_) {
    const bool awaits_value = container.kind == Value::Kind::Map && container.items.size() % 2 == 1;
    if (!awaits_value) return false;
    here.append(here.empty() ? "" : ".").append(without_padding(container.items.back().text));
  }
  return equal_in_any_case(here, path);
}

void ListReader::refuse_root() const {
  if (const std::string& items = mapping_.fields().items; !items.empty()) {
    throw Refusal("the document is not a map with a list at {}; correct spec.fields.items or spec.format",
                  items);
  }
  throw Refusal(
      "the document is not a list; write it as a list of {{hostname, labels}}, give the list's path in "
      "spec.fields.items, or correct spec.format");
}

const Value& ListReader::put(Value value) {
  if (open_.size() != list_depth_) {
    count_value();
    return open_.back().items.emplace_back(std::move(value));
  }
  latest_ = std::move(value);
  ends_abruptly_ = ends_in_null(latest_) || latest_.items.size() <= 2;
  if (latest_.kind != Value::Kind::Null) add_host();
  ++page_.entries;
  values_in_entry_ = 0;
  return latest_;
}

void ListReader::add_host() {
  const Entry entry = mapping_.entry_of(latest_, place());
  hosts_.add(entry);
  if (mapping_.fields().id.empty() || entry.hostname.empty()) return;
  if (const std::string_view id = mapping_.id_of(latest_); !id.empty()) {
    page_.identities.push_back(std::hash<std::string>()(std::format("{} {}", id, entry.hostname)));
  }
}

void ListReader::count_value() {
  if (++(in_list() ? values_in_entry_ : values_around_list_) > kMaxValuesPerHost) {
    throw Refusal("{} holds over {} values, counting any aliases in full; leave out what is not a label",
                  place(), kMaxValuesPerHost);
  }
}

std::string ListReader::place() const {
  if (!in_list()) return std::format("the document outside a list at {}", mapping_.fields().items);
  return std::format("entry {}", earlier_entries_ + page_.entries + 1);
}

}  // namespace lbo::inventory::document
