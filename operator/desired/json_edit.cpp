#include "operator/desired/json_edit.hpp"

#include <boost/hash2/sha2.hpp>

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
  boost::hash2::sha2_256 hash;
  hash.update(text.data(), text.size());
  return to_string(hash.result()).substr(0, 16);
}

}  // namespace lbo::desired
