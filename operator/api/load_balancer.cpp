#include "operator/api/load_balancer.hpp"

#include <algorithm>
#include <limits>

#include "informer/kube/labels.hpp"
#include "operator/api/annotations.hpp"
#include "operator/api/taint.hpp"

namespace lbo::api {
namespace {

DedicatedNodes read_dedicated_nodes(const Field& field) {
  DedicatedNodes nodes{NodeChoice::read(field)};
  nodes.replicas = field["replicas"].integer(0, std::numeric_limits<std::int32_t>::max());
  nodes.spread_by = field["spreadBy"].text(nodes.spread_by);
  if (!nodes.spread_by.empty()) {
    field["spreadBy"].check(nodes.spread_by, kube::label_key_problem(nodes.spread_by));
  }
  nodes.failover_after = field["failoverAfter"].duration(nodes.failover_after);
  if (const Field after = field["rebalanceAfter"]; after.present())
    nodes.rebalance_after = after.duration({});
  nodes.annotations = read_annotations(field["annotations"]);
  nodes.taint_effect = field["taintEffect"].choice({kNoSchedule, kPreferNoSchedule, kNoExecute});
  return nodes;
}

}  // namespace

LoadBalancer LoadBalancer::decode(kube::JsonValue json) {
  LoadBalancer balancer;
  balancer.read(json, [&](const Field& spec, const boost::json::object& annotations) {
    balancer.nodes = read_dedicated_nodes(spec["nodes"]);
    balancer.proxy = read_proxy(spec["proxy"]);
    balancer.providers = Providers::read(spec["providers"]);
    balancer.is_static = annotations.contains(kStaticAnnotation);
  });
  return balancer;
}

std::string LoadBalancer::mark() const {
  return kube::shortened(ns + "." + name, kube::kMaxLabelLength);
}

bool AllowedNamespaces::allows(std::string_view ns) const {
  return names.empty() || std::ranges::contains(names, ns);
}

}  // namespace lbo::api
