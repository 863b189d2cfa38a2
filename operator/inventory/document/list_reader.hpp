#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "operator/inventory/document/mapping.hpp"
#include "operator/inventory/document/page.hpp"
#include "operator/inventory/document/value.hpp"

namespace lbo::inventory::document {

inline constexpr std::size_t kMaxDepth = 64;
/// Also the limit for all that surrounds the list of hosts.
inline constexpr std::size_t kMaxValuesPerHost = 20'000;
inline constexpr std::size_t kMaxLinkSize = 8192;

/// Follows a parser's events to the list of hosts and through it, holding one host at a time.
class ListReader {
 public:
  ListReader(Mapping& mapping, Collector& hosts)
      : mapping_(mapping), hosts_(hosts), earlier_entries_(hosts.entries()) {}

  // Each `const Value&` is the value that just ended, and lasts until the next event.
  void open(Value::Kind container);
  const Value& close();
  const Value& text(std::string_view text);
  const Value& null();

  [[nodiscard]] bool saw_list() const { return saw_list_; }
  /// Whether the latest host stops where more would be expected: before its labels, or after a key.
  [[nodiscard]] bool ends_abruptly() const { return ends_abruptly_; }
  [[nodiscard]] const Page& page() const { return page_; }

 private:
  /// Whether the value that starts now is at this path of the document.
  [[nodiscard]] bool is_at(std::string_view path) const;
  [[nodiscard]] bool in_list() const { return list_depth_ > 0; }
  [[noreturn]] void refuse_root() const;
  const Value& put(Value value);
  void add_host();
  void count_value();
  [[nodiscard]] std::string place() const;

  Mapping& mapping_;
  Collector& hosts_;
  /// The number of entries on the pages before this one.
  std::size_t earlier_entries_;
  Page page_;
  /// The containers that have not ended, the outermost first.
  std::vector<Value> open_;
  /// How many of them are the list of hosts or around it. 0 outside the list.
  std::size_t list_depth_ = 0;
  Value latest_;
  std::size_t values_in_entry_ = 0;
  std::size_t values_around_list_ = 0;
  bool saw_list_ = false;
  bool ends_abruptly_ = false;
};

}  // namespace lbo::inventory::document
