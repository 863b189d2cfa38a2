#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "operator/inventory/document/value.hpp"

namespace lbo::inventory::document {

inline constexpr std::size_t kMaxDepth = 64;
inline constexpr std::size_t kMaxValuesPerHost = 20'000;

/// Follows a parser's events through a list of hosts, holding one host at a time.
class ListReader {
 public:
  explicit ListReader(Collector& hosts) : hosts_(hosts) {}

  // Each `const Value&` is the value that just ended, and lasts until the next event.
  void open(Value::Kind container);
  const Value& close();
  const Value& text(std::string_view text);
  const Value& null();

  [[nodiscard]] bool saw_list() const { return saw_list_; }
  /// Whether the latest host stops where more would be expected: before its labels, or after a key.
  [[nodiscard]] bool ends_abruptly() const { return ends_abruptly_; }

 private:
  const Value& put(Value value);
  void count_value();
  [[nodiscard]] std::string place() const;

  Collector& hosts_;
  /// The containers that have not ended, the list of hosts first.
  std::vector<Value> open_;
  Value latest_;
  std::size_t entries_ = 0;
  std::size_t values_in_entry_ = 0;
  bool saw_list_ = false;
  bool ends_abruptly_ = false;
};

}  // namespace lbo::inventory::document
