#include "operator/inventory/document/list_reader.hpp"

#include <format>

#include "operator/inventory/document/refusal.hpp"
#include "operator/inventory/document/text.hpp"

namespace lbo::inventory::document {
namespace {

[[noreturn]] void refuse_root() {
  throw Refusal(
      "the document is not a list; write it as a list of {{hostname, labels}}, or correct spec.format");
}

bool ends_in_null(const Value& value) {
  return value.items.empty() ? value.kind == Value::Kind::Null : ends_in_null(value.items.back());
}

}  // namespace

void ListReader::open(Value::Kind container) {
  if (open_.empty()) {
    if (container != Value::Kind::List) refuse_root();
    if (std::exchange(saw_list_, true)) {
      throw Refusal(
          "the file holds a second document; make it one list, evenly indented, with no --- inside");
    }
  }
  if (open_.size() == kMaxDepth) {
    throw Refusal("{} is nested deeper than {} levels; remove the nested data", place(), kMaxDepth);
  }
  open_.push_back({.kind = container});
}

const Value& ListReader::close() {
  Value value = std::move(open_.back());
  open_.pop_back();
  return open_.empty() ? latest_ = std::move(value) : put(std::move(value));
}

const Value& ListReader::text(std::string_view text) {
  if (open_.empty()) refuse_root();
  return put({.kind = Value::Kind::Text, .text = std::string(text.substr(0, kMaxTextSize))});
}

const Value& ListReader::null() {
  // YAML has an empty document on either side of a spare `---`.
  return open_.empty() ? latest_ = {} : put({});
}

const Value& ListReader::put(Value value) {
  if (open_.size() > 1) {
    count_value();
    return open_.back().items.emplace_back(std::move(value));
  }
  latest_ = std::move(value);
  ends_abruptly_ = ends_in_null(latest_) || latest_.items.size() <= 2;
  if (latest_.kind != Value::Kind::Null) hosts_.add(entry_of(latest_, place()));
  ++entries_;
  values_in_entry_ = 0;
  return latest_;
}

void ListReader::count_value() {
  if (++values_in_entry_ > kMaxValuesPerHost) {
    throw Refusal("{} holds over {} values, counting any aliases in full; leave out what is not a label",
                  place(), kMaxValuesPerHost);
  }
}

std::string ListReader::place() const {
  return std::format("entry {}", entries_ + 1);
}

}  // namespace lbo::inventory::document
