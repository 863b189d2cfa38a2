#include "operator/proxy/naming.hpp"

#include <algorithm>
#include <format>

#include "informer/kube/labels.hpp"
#include "operator/api/object_meta.hpp"
#include "operator/desired/json_edit.hpp"

namespace lbo::proxy {

namespace {

constexpr std::size_t kMaxObjectName = 253;
/// ControllerRevisions and ReplicaSets are named after the workload, with a hyphen and ten more characters.
constexpr std::size_t kMaxWorkloadName = kMaxObjectName - 11;

std::string as_service_name(const std::string& plain) {
  std::string name = plain.front() >= 'a' ? plain : "lb-" + plain;
  std::ranges::replace(name, '.', '-');
  // Or else a.b and a-b would share a Service.
  if (name != plain) name += "-" + desired::digest(plain).substr(0, 8);
  return kube::shortened(name, kube::kMaxLabelLength);
}

}  // namespace

std::string workload_name(const api::LoadBalancer& balancer) {
  return kube::shortened(balancer.name + "-proxy", kMaxWorkloadName);
}

std::string service_name(const api::LoadBalancer& balancer) {
  return as_service_name(balancer.name + "-proxy");
}

std::string canary_name(const api::LoadBalancer& balancer) {
  return as_service_name(balancer.name + "-proxy-canary");
}

std::string routes_name(const api::LoadBalancer& balancer) {
  return kube::shortened(balancer.name + "-proxy-routes", kMaxObjectName);
}

std::string ingress_class_name(const api::LoadBalancer& balancer) {
  return kube::shortened(balancer.ns + "." + balancer.name, kMaxObjectName);
}

std::string our_label_selector() {
  return std::format("{},{}", api::kCreatedByLabel, api::kProxyLabel);
}

}  // namespace lbo::proxy
