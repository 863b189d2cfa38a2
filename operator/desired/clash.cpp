#include "operator/desired/clash.hpp"

#include <algorithm>

#include "operator/desired/json_edit.hpp"

namespace lbo::desired {

namespace {

std::string without_indexes(std::string path) {
  for (std::size_t open = path.find('['); open != std::string::npos; open = path.find('[')) {
    const std::size_t close = path.find(']', open);
    path.erase(open, close == std::string::npos ? close : close - open + 1);
  }
  return path;
}

const boost::json::value* name_of_item(const boost::json::value& item) {
  return item.is_object() ? item.get_object().if_contains("name") : nullptr;
}

void restore_places(boost::json::value& live, const boost::json::value& ours, const std::string& path,
                    const Places& places) {
  if (places.contains(path)) {
    live = ours;
  } else if (live.is_object() && ours.is_object()) {
    for (const auto& [key, inner] : ours.get_object()) {
      boost::json::value* const target = live.get_object().if_contains(key);
      if (target != nullptr) {
        restore_places(*target, inner, (path.empty() ? "" : path + ".").append(key), places);
      }
    }
  } else if (live.is_array() && ours.is_array()) {
    for (boost::json::value& item : live.get_array()) {
      const auto* const match = std::ranges::find_if(ours.get_array(), [&](const boost::json::value& one) {
        return name_of_item(one) != nullptr && name_of_item(item) != nullptr &&
               *name_of_item(one) == *name_of_item(item);
      });
      if (match != ours.get_array().end()) restore_places(item, *match, path, places);
    }
  }
}

}  // namespace

Places clashing_places(const informer::kube::Error& error) {
  Places places;
  for (const auto& cause : error.causes) {
    const std::string path = without_indexes(cause.field);
    const bool is_clash =
        cause.reason == "FieldValueDuplicate" || cause.message.contains("may not specify more than 1");
    if (!is_clash || !path.contains('.')) return {};
    places.insert(path.substr(0, path.rfind('.')));
  }
  return places;
}

boost::json::object clash_patch(boost::json::object live, const boost::json::object& manifest,
                                const Places& places) {
  // The patch repeats whole lists, so it must not land on a newer version.
  const boost::json::value version = object_at(live, "metadata")["resourceVersion"];
  live["metadata"] = boost::json::object{{"resourceVersion", version}};
  live.erase("status");
  boost::json::value patch = std::move(live);
  restore_places(patch, manifest, "", places);
  return std::move(patch.get_object());
}

}  // namespace lbo::desired
