#include "operator/desired/json_edit.hpp"

#include "informer/kube/names.hpp"
#include "operator/api/names.hpp"

namespace lbo::desired {

boost::json::object& object_at(boost::json::object& parent, std::string_view name) {
  boost::json::value& member = parent[name];
  return member.is_object() ? member.get_object() : member.emplace_object();
}

boost::json::array& array_at(boost::json::object& parent, std::string_view name) {
  boost::json::value& member = parent[name];
  return member.is_array() ? member.get_array() : member.emplace_array();
}

std::string digest(std::string_view text) {
  return kube::sha256_of(text).substr(0, 16);
}

}  // namespace lbo::desired
