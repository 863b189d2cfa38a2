#pragma once

#include <string>
#include <vector>

#include "operator/inventory/document/collector.hpp"

namespace lbo::inventory::document {

/// A piece of JSON or YAML. Numbers and booleans are the text that was typed.
struct Value {
  enum class Kind { Null, Text, List, Map };

  Kind kind = Kind::Null;
  std::string text;
  /// A map's keys and values take turns.
  std::vector<Value> items;
};

/// Reads `{hostname, labels}`. The entry points into `value`.
[[nodiscard]] Entry entry_of(const Value& value, std::string place);

}  // namespace lbo::inventory::document
