#include "operator/api/condition.hpp"

#include <boost/json/value.hpp>

#include "informer/http/text.hpp"

namespace lbo::api {
namespace {

constexpr std::size_t kLongestConditionMessage = 4096;

constexpr std::string_view kMarking = "Marking";
constexpr std::string_view kProgressing = "Progressing";

std::string condition_text(const boost::json::object& condition, std::string_view field) {
  const boost::json::value* const value = condition.if_contains(field);
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

const boost::json::object* stored_condition(const boost::json::object& status, std::string_view type) {
  const boost::json::value* const conditions = status.if_contains("conditions");
  if (conditions == nullptr || !conditions->is_array()) return nullptr;
  for (const boost::json::value& condition : conditions->get_array()) {
    if (condition.is_object() && condition_text(condition.get_object(), "type") == type) {
      return condition.if_object();
    }
  }
  return nullptr;
}

}  // namespace

Verdict Verdict::marking(std::string message) {
  return {false, std::string(kMarking), std::move(message), true};
}

Verdict Verdict::progressing(std::string message) {
  return {false, std::string(kProgressing), std::move(message), true};
}

std::optional<Verdict> find_condition(const boost::json::object& status, std::string_view type) {
  const boost::json::object* const stored = stored_condition(status, type);
  if (stored == nullptr) return std::nullopt;
  const std::string reason = condition_text(*stored, "reason");
  return Verdict{condition_text(*stored, "status") == "True", reason, condition_text(*stored, "message"),
                 reason == kMarking || reason == kProgressing};
}

boost::json::array conditions_json(const std::vector<Condition>& conditions,
                                   const boost::json::object& old_status, std::int64_t generation,
                                   kube::Time now) {
  boost::json::array json;
  for (const auto& [type, verdict] : conditions) {
    const std::string_view status = verdict.ok ? "True" : "False";
    const boost::json::object* const old = stored_condition(old_status, type);
    const bool unchanged = old != nullptr && condition_text(*old, "status") == status;
    const auto since =
        unchanged ? kube::parse_time(condition_text(*old, "lastTransitionTime")) : std::nullopt;
    json.push_back(boost::json::object{
        {"type", type},
        {"status", status},
        {"reason", verdict.reason},
        {"message", http::bounded_text(verdict.message, kLongestConditionMessage)},
        {"observedGeneration", generation},
        {"lastTransitionTime", kube::format_time(since.value_or(now))},
    });
  }
  return json;
}

}  // namespace lbo::api
