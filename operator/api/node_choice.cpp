#include "operator/api/node_choice.hpp"

#include "informer/kube/labels.hpp"
#include "operator/api/selector.hpp"

namespace lbo::api {

NodeChoice NodeChoice::read(const Field& nodes) {
  NodeChoice choice;
  for (const Field& item : nodes["names"].items()) {
    std::string name = item.text();
    item.check(name, kube::object_name_problem(name));
    choice.names.insert(std::move(name));
  }
  if (const Field selector = nodes["selector"]; selector.present()) {
    choice.selector = read_selector(selector);
    if (choice.selector->requirements.empty()) {
      selector.reject(
          "must not be empty; for all nodes, use the expression {key: kubernetes.io/hostname, operator: "
          "Exists}");
    }
    if (!choice.names.empty()) nodes.reject("has both names and selector; remove one");
  }
  choice.limit = nodes["limit"].amount(choice.limit);
  return choice;
}

}  // namespace lbo::api
