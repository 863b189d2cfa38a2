#pragma once

#include <string>
#include <string_view>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

namespace lbo::desired {

/// The member of that name, made empty if it is absent or of another type.
boost::json::object& object_at(boost::json::object& parent, std::string_view name);
boost::json::array& array_at(boost::json::object& parent, std::string_view name);

/// 16 hex digits. Objects in clusters carry the results, so the function must never change.
[[nodiscard]] std::string digest(std::string_view text);

}  // namespace lbo::desired
