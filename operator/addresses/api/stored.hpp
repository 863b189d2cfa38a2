#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "operator/api/field.hpp"

/// For writing orders and reports, and reading them back. An empty value is not written.
namespace lbo::addresses::stored {

/// `names` are in the enum's order. An unknown name reads as the first.
template <class Enum, std::size_t N>
Enum enum_named(const std::array<std::string_view, N>& names, std::string_view name) {
  return static_cast<Enum>(static_cast<std::size_t>(std::ranges::find(names, name) - names.begin()) % N);
}

inline void put_text(boost::json::object& object, std::string_view key, std::string_view text) {
  if (!text.empty()) object[key] = text;
}

inline void put_flag(boost::json::object& object, std::string_view key, bool flag) {
  if (flag) object[key] = true;
}

inline void put_number(boost::json::object& object, std::string_view key, std::int64_t number) {
  if (number != 0) object[key] = number;
}

/// For an `Ip` or a `Mac`.
template <class T>
void put_address(boost::json::object& object, std::string_view key, const std::optional<T>& address) {
  if (address) object[key] = address->to_string();
}

template <class T, class Write = std::identity>
void put_list(boost::json::object& object, std::string_view key, const std::vector<T>& items,
              Write write = {}) {
  if (items.empty()) return;
  boost::json::array& list = object[key].emplace_array();
  for (const T& item : items) list.emplace_back(std::invoke(write, item));
}

template <class Read>
auto list(const api::Field& field, Read read) {
  std::vector<std::invoke_result_t<Read, const api::Field&>> items;
  for (const api::Field& item : field.items()) items.push_back(read(item));
  return items;
}

inline std::vector<std::string> texts(const api::Field& field) {
  return list(field, [](const api::Field& item) { return item.text(); });
}

inline std::int64_t number(const api::Field& field) {
  return field.integer(0, std::numeric_limits<std::int64_t>::max()).value_or(0);
}

inline int port(const api::Field& field) {
  return static_cast<int>(field.integer(1, 65535).value_or(0));
}

}  // namespace lbo::addresses::stored
