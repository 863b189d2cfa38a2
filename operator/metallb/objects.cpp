#include "operator/metallb/objects.hpp"

#include <format>

namespace lbo::metallb {

Source::Source(const boost::json::value& object, std::string_view kind, std::vector<std::string>& notes)
    : root_(&object, "", notes), notes_(&notes) {
  name_ = metadata()["name"].text();
  title_ = std::format("{} {}", kind, name_);
}

std::vector<std::string> Source::texts(std::string_view field) const {
  std::vector<std::string> all;
  for (const api::Field& item : (*this)[field].items()) all.push_back(item.text());
  return all;
}

void Source::note(std::string_view field, std::string_view text) const {
  notes_->push_back(std::format("{}: {}: {}", title_, field, text));
}

std::vector<Source> sources_in(const Objects::List& objects, std::string_view kind,
                               std::vector<std::string>& notes) {
  std::vector<Source> sources;
  sources.reserve(objects.size());
  for (const boost::json::value& object : objects) sources.emplace_back(object, kind, notes);
  return sources;
}

}  // namespace lbo::metallb
