#include "operator/api/custom_object.hpp"

#include <algorithm>
#include <format>

#include "operator/api/text.hpp"

namespace lbo::api {
namespace {

constexpr std::size_t kProblemsShown = 5;

/// Only ours are kept: `kubectl apply` stores the whole manifest in another.
boost::json::object reserved_annotations(kube::JsonValue json) {
  boost::json::object annotations;
  json.fields([&](std::string_view key, kube::JsonValue value) {
    if (is_reserved(key)) annotations[key] = value.text();
  });
  return annotations;
}

}  // namespace

void CustomObject::read(
    kube::JsonValue json,
    boost::compat::function_ref<void(const Field&, const boost::json::object&)> read_spec) {
  boost::json::object annotations;
  std::optional<boost::json::value> spec = boost::json::value();
  const auto read_metadata = [&](std::string_view field, kube::JsonValue value) {
    if (read_identity(field, value)) return;
    if (field == "generation") generation = value.integer();
    if (field == "creationTimestamp") created = kube::parse_time(value.text());
    if (field == "deletionTimestamp") deleting = !value.text().empty();
    if (field == "annotations") annotations = reserved_annotations(value);
  };
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section == "metadata") content.fields(read_metadata);
    if (section == "spec") spec = content.tree();
    if (section != "status") return;
    if (auto stored = content.tree(); stored && stored->is_object()) status = std::move(stored->get_object());
  });

  if (!spec) {
    invalid = std::format("spec: nests deeper than {}; flatten it", kube::kMaxJsonDepth);
    return;
  }
  spec_hash_ = std::hash<boost::json::value>()(*spec) ^ std::hash<std::string>()(uid);
  std::vector<std::string> problems;
  read_spec(Field(&*spec, "spec", problems), annotations);
  // A parent of the wrong type is met once for each of its fields.
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
  if (!problems.empty()) invalid = sample_of(problems, "; ", kProblemsShown);
}

}  // namespace lbo::api
