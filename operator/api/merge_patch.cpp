#include "operator/api/merge_patch.hpp"

#include <boost/json/value.hpp>

namespace lbo::api {

boost::json::object merge_patch_between(const boost::json::object& from, const boost::json::object& to) {
  boost::json::object patch;
  for (const auto& [key, value] : from) {
    if (!to.contains(key)) patch[key] = nullptr;
  }
  for (const auto& [key, value] : to) {
    const boost::json::value* const old = from.if_contains(key);
    if (old != nullptr && *old == value) continue;
    const bool both_objects = old != nullptr && old->is_object() && value.is_object();
    patch[key] = both_objects ? merge_patch_between(old->get_object(), value.get_object()) : value;
  }
  return patch;
}

}  // namespace lbo::api
