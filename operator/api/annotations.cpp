#include "operator/api/annotations.hpp"

#include <format>
#include <functional>

#include "informer/http/text.hpp"

namespace lbo::api {

std::string abridged(std::string_view annotation_value) {
  constexpr std::size_t kLongestKept = 96;
  if (annotation_value.size() <= kLongestKept) return std::string(annotation_value);
  return std::format("{} ({} bytes, #{:x})", http::bounded_text(annotation_value, kLongestKept / 2),
                     annotation_value.size(), std::hash<std::string_view>()(annotation_value));
}

kube::Labels read_annotations(const Field& field) {
  kube::Labels annotations;
  for (const auto& [key, value] : field.entries()) {
    value.check(key, kube::label_key_problem(key));
    value.check(key, reserved_key_problem(key));
    if (key.starts_with(kRancherAnnotationPrefix)) {
      value.check(key, "Rancher's agent records its labels under this prefix; use a key of your own");
    }
    annotations.set(key, value.text());
  }
  return annotations;
}

}  // namespace lbo::api
