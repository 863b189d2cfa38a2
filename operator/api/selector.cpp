#include "operator/api/selector.hpp"

namespace lbo::api {
namespace {

kube::Requirement read_expression(const Field& expression) {
  using enum kube::Requirement::Operator;
  const std::string op = expression["operator"].text();
  kube::Requirement requirement{.key = expression["key"].text()};
  for (const Field& value : expression["values"].items()) requirement.values.push_back(value.text());
  requirement.op = op == "In" ? In : op == "NotIn" ? NotIn : op == "Exists" ? Exists : DoesNotExist;
  if (requirement.op == DoesNotExist && op != "DoesNotExist") {
    expression["operator"].check(op, "must be In, NotIn, Exists or DoesNotExist");
  } else if (const auto problem = requirement.problem()) {
    expression.reject(*problem);
  }
  return requirement;
}

}  // namespace

kube::Selector read_selector(const Field& field) {
  kube::Selector selector;
  for (const auto& [key, value] : field["matchLabels"].entries()) {
    selector.requirements.push_back({key, kube::Requirement::Operator::In, {value.text()}});
    if (const auto problem = selector.requirements.back().problem()) value.reject(*problem);
  }
  for (const Field& expression : field["matchExpressions"].items()) {
    selector.requirements.push_back(read_expression(expression));
  }
  return selector;
}

}  // namespace lbo::api
