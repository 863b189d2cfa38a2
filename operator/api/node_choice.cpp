#include "operator/api/node_choice.hpp"

#include "informer/kube/labels.hpp"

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

kube::Selector read_selector(const Field& field) {
  kube::Selector selector;
  for (const auto& [key, value] : field["matchLabels"].entries()) {
    selector.requirements.push_back({key, kube::Requirement::Operator::In, {value.text()}});
    if (const auto problem = selector.requirements.back().problem()) value.reject(*problem);
  }
  for (const Field& expression : field["matchExpressions"].items()) {
    selector.requirements.push_back(read_expression(expression));
  }
  if (selector.requirements.empty()) {
    field.reject(
        "must not be empty; for all nodes, use the expression {key: kubernetes.io/hostname, operator: "
        "Exists}");
  }
  return selector;
}

}  // namespace

NodeChoice NodeChoice::read(const Field& nodes) {
  NodeChoice choice;
  for (const Field& item : nodes["names"].items()) {
    std::string name = item.text();
    item.check(name, kube::object_name_problem(name));
    choice.names.insert(std::move(name));
  }
  if (const Field selector = nodes["selector"]; selector.present()) {
    choice.selector = read_selector(selector);
    if (!choice.names.empty()) nodes.reject("has both names and selector; remove one");
  }
  choice.limit = nodes["limit"].amount(choice.limit);
  return choice;
}

}  // namespace lbo::api
