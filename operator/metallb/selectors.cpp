#include "operator/metallb/selectors.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/json/value.hpp>

#include "operator/api/selector.hpp"

namespace lbo::metallb {

std::vector<kube::Selector> read_selectors(const api::Field& list) {
  std::vector<kube::Selector> selectors;
  for (const api::Field& item : list.items()) selectors.push_back(api::read_selector(item));
  return selectors;
}

std::optional<kube::Selector> as_one_selector(const std::vector<kube::Selector>& selectors) {
  if (selectors.empty() || std::ranges::contains(selectors, kube::Selector())) return kube::Selector();
  kube::Selector joined = selectors.front();
  for (const kube::Selector& other : selectors) {
    if (other == joined) continue;
    if (joined.requirements.size() != 1 || other.requirements.size() != 1) return std::nullopt;
    kube::Requirement& ours = joined.requirements.front();
    const kube::Requirement& theirs = other.requirements.front();
    if (ours.key != theirs.key || ours.op != theirs.op || ours.op != kube::Requirement::Operator::In)
      return std::nullopt;
    for (const std::string& value : theirs.values) {
      if (!std::ranges::contains(ours.values, value)) ours.values.push_back(value);
    }
  }
  return joined;
}

boost::json::object selector_json(const kube::Selector& selector) {
  constexpr std::array kOperators{"In", "NotIn", "Exists", "DoesNotExist"};
  boost::json::array expressions;
  for (const kube::Requirement& one : selector.requirements) {
    boost::json::object expression{{"key", one.key}, {"operator", kOperators.at(std::to_underlying(one.op))}};
    if (!one.values.empty()) expression["values"] = boost::json::array(one.values.begin(), one.values.end());
    expressions.push_back(std::move(expression));
  }
  return {{"matchExpressions", std::move(expressions)}};
}

}  // namespace lbo::metallb
