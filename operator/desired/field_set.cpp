#include "operator/desired/field_set.hpp"

#include <algorithm>
#include <string>

#include <boost/json/parse.hpp>

namespace lbo::desired {

namespace {

/// The server records neither.
bool leaves_no_record(const boost::json::value& applied) {
  return applied.is_null() || (applied.is_array() && applied.get_array().empty());
}

/// A list's item is named `v:<itself>` or `k:<its key fields>`; the server fills in defaulted keys.
bool names_item(std::string_view name, const boost::json::value& item) {
  if (!name.starts_with("k:") && !name.starts_with("v:")) return false;
  boost::system::error_code error;
  const boost::json::value key = boost::json::parse(name.substr(2), error);
  if (error) return false;
  if (name.starts_with("v:")) return key == item;
  if (!key.is_object() || !item.is_object()) return false;
  return std::ranges::all_of(key.get_object(), [&](const auto& part) {
    const boost::json::value* given = item.get_object().if_contains(part.key());
    return given == nullptr || *given == part.value();
  });
}

bool owns_member(const boost::json::object& owned, const boost::json::key_value_pair& member) {
  if (leaves_no_record(member.value())) return true;
  const boost::json::value* inner = owned.if_contains("f:" + std::string(member.key()));
  return inner != nullptr && still_owns(*inner, member.value());
}

bool owns_item(const boost::json::object& owned, const boost::json::value& item) {
  return std::ranges::any_of(owned, [&](const auto& entry) {
    return names_item(entry.key(), item) && still_owns(entry.value(), item);
  });
}

}  // namespace

bool still_owns(const boost::json::value& owned, const boost::json::value& applied) {
  const boost::json::object* inner = owned.if_object();
  if (inner == nullptr) return false;
  // A scalar, or a list or map that is owned as a whole.
  if (inner->empty()) return true;
  if (const auto* members = applied.if_object()) {
    return std::ranges::all_of(*members, [&](const auto& member) { return owns_member(*inner, member); });
  }
  if (const auto* items = applied.if_array()) {
    return std::ranges::all_of(*items, [&](const auto& item) { return owns_item(*inner, item); });
  }
  return true;
}

}  // namespace lbo::desired
