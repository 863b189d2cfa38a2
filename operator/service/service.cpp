#include "operator/service/service.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <ranges>

#include "informer/http/text.hpp"

namespace lbo::service {
namespace {

using Annotations = std::map<std::string_view, std::string>;

constexpr std::size_t kLongestAnnotation = 512;
constexpr std::string_view kLoadBalancerIp = "spec.loadBalancerIP";
constexpr std::string_view kCiliumKey = "lbipam.cilium.io/sharing-key";
constexpr std::string_view kCiliumAcrossNamespaces = "lbipam.cilium.io/sharing-cross-namespace";

// In each list, the first that is set counts.
constexpr auto kAddressFields = std::to_array<std::string_view>(
    {kAddressesAnnotation, "metallb.io/loadBalancerIPs", "metallb.universe.tf/loadBalancerIPs",
     "lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips", "kube-vip.io/loadbalancerIPs", kLoadBalancerIp});
constexpr auto kPoolKeys =
    std::to_array<std::string_view>({"metallb.io/address-pool", "metallb.universe.tf/address-pool"});
constexpr auto kSharingKeys = std::to_array<std::string_view>(
    {kSharingAnnotation, "metallb.io/allow-shared-ip", "metallb.universe.tf/allow-shared-ip", kCiliumKey});
constexpr auto kOtherKeys = std::to_array<std::string_view>({kBalancerAnnotation, kCiliumAcrossNamespaces});

void keep_annotation(std::string_view key, kube::JsonValue value, Annotations& annotations) {
  using Keys = std::span<const std::string_view>;
  for (const Keys keys : {Keys(kAddressFields), Keys(kPoolKeys), Keys(kSharingKeys), Keys(kOtherKeys)}) {
    const auto known = std::ranges::find(keys, key);
    if (known == keys.end()) continue;
    const std::string_view text = http::trimmed(value.text());
    if (!text.empty()) annotations[*known] = http::bounded_text(text, kLongestAnnotation);
    return;
  }
}

std::string_view first_set(std::span<const std::string_view> keys, const Annotations& annotations) {
  const auto found =
      std::ranges::find_if(keys, [&](std::string_view key) { return annotations.contains(key); });
  return found == keys.end() ? std::string_view() : *found;
}

Request read_request(std::string_view field, std::string_view list) {
  Request request{.field = field};
  for (const auto item : std::views::split(list, ',')) {
    const std::string_view text = http::trimmed(std::string_view(item));
    if (text.empty()) continue;
    const auto address = Ip::parse(text);
    if (!address || !address->is_global_unicast()) {
      return {
          field,
          {},
          std::format("{}: \"{}\" is not a unicast IP address; write one such as 192.0.2.40, or two with a "
                      "comma between them",
                      field, text)};
    }
    if (std::ranges::contains(request.addresses, *address)) continue;
    if (std::ranges::contains(request.addresses, address->is_v6(), &Ip::is_v6)) {
      return {field, {}, std::format("{}: has two addresses of one family; keep one of them", field)};
    }
    request.addresses.push_back(*address);
  }
  return request;
}

/// Our own annotation overrides the others, which must agree among themselves.
Request request_in(const Annotations& annotations) {
  const std::string_view first = first_set(kAddressFields, annotations);
  if (first.empty()) return {};
  Request request = read_request(first, annotations.at(first));
  if (first == kAddressesAnnotation || !request.problem.empty()) return request;
  for (const std::string_view field : kAddressFields) {
    if (!annotations.contains(field)) continue;
    for (const Ip& address : read_request(field, annotations.at(field)).addresses) {
      if (std::ranges::contains(request.addresses, address)) continue;
      return {
          first, {}, std::format("{} and {} ask for different addresses; remove one of them", first, field)};
    }
  }
  return request;
}

void apply_annotations(const std::string& ns, Annotations& annotations, Spec& spec) {
  spec.request = request_in(annotations);
  const std::string_view sharing = first_set(kSharingKeys, annotations);
  // Cilium shares only within a namespace, unless the Service says otherwise.
  const bool within_namespace = sharing == kCiliumKey && !annotations.contains(kCiliumAcrossNamespaces);
  spec.sharing.key = (within_namespace ? ns + "/" : "") + annotations[sharing];
  spec.pool = annotations[first_set(kPoolKeys, annotations)];
  spec.balancer = annotations[kBalancerAnnotation];
}

kube::Labels read_labels(kube::JsonValue json) {
  kube::Labels labels;
  json.fields([&](std::string_view key, kube::JsonValue value) { labels.set(key, value.text()); });
  return labels;
}

Port read_port(kube::JsonValue json) {
  Port port{.protocol = kube::Symbol("TCP")};
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "port") port.number = value.integer();
    if (field == "protocol") port.protocol = kube::Symbol(value.text());
  });
  return port;
}

void read_spec_field(std::string_view field, kube::JsonValue value, Spec& spec) {
  if (field == "loadBalancerClass") spec.load_balancer_class = kube::Symbol(value.text());
  if (field == "externalTrafficPolicy") spec.sharing.local = value.text() == "Local";
  if (field == "selector") spec.sharing.selector = read_labels(value);
  if (field == "ports")
    value.items([&](kube::JsonValue port) { spec.sharing.ports.push_back(read_port(port)); });
  if (field == "ipFamilies") {
    value.items([&](kube::JsonValue family) { spec.families.push_back(family.text() == "IPv6"); });
  }
  if (field == "ipFamilyPolicy") {
    using enum Spec::FamilyPolicy;
    const std::string_view policy = value.text();
    spec.policy = policy == "PreferDualStack" ? Prefer : policy == "RequireDualStack" ? Require : Single;
  }
}

void add_address(kube::JsonValue text, std::vector<Ip>& addresses) {
  if (const auto address = Ip::parse(text.text())) addresses.push_back(*address);
}

void read_ingress(kube::JsonValue json, Service& service) {
  json.fields([&](std::string_view field, kube::JsonValue value) {
    if (field == "ip") add_address(value, service.addresses);
    if (field == "ipMode" && value.text() == "Proxy") service.has_proxy_mode = true;
  });
}

void read_condition(kube::JsonValue json, Service& service) {
  StoredCondition condition;
  std::shared_ptr<const StoredCondition>* ours = nullptr;
  json.fields([&](std::string_view field, kube::JsonValue value) {
    const std::string_view text = value.text();
    if (field == "type" && text == kAssignedCondition) ours = &service.assigned;
    if (field == "type" && text == kAnnouncedCondition) ours = &service.announced;
    if (field == "status") condition.verdict.ok = text == "True";
    if (field == "reason") condition.verdict.reason = text;
    if (field == "message") condition.verdict.message = text;
    if (field == "lastTransitionTime") condition.since = kube::parse_time(text);
  });
  if (ours != nullptr) *ours = std::make_shared<const StoredCondition>(std::move(condition));
}

void read_status_field(std::string_view field, kube::JsonValue value, Service& service) {
  if (field == "conditions") value.items([&](kube::JsonValue one) { read_condition(one, service); });
  if (field != "loadBalancer") return;
  value.fields([&](std::string_view /*ingress*/, kube::JsonValue entries) {
    entries.items([&](kube::JsonValue entry) { read_ingress(entry, service); });
  });
}

}  // namespace

Service Service::decode(kube::JsonValue json) {
  Service service;
  Spec spec;
  Annotations annotations;
  bool is_load_balancer = false;
  const auto read_metadata = [&](std::string_view field, kube::JsonValue value) {
    if (service.read_identity(field, value)) return;
    if (field == "creationTimestamp") service.created = kube::parse_time(value.text());
    if (field == "deletionTimestamp") service.deleting = !value.text().empty();
    if (field == "labels") spec.labels = read_labels(value);
    if (field != "annotations") return;
    value.fields(
        [&](std::string_view key, kube::JsonValue text) { keep_annotation(key, text, annotations); });
  };
  const auto read_spec = [&](std::string_view field, kube::JsonValue value) {
    if (field == "type") is_load_balancer = value.text() == "LoadBalancer";
    if (field == "loadBalancerIP") keep_annotation(kLoadBalancerIp, value, annotations);
    if (field == "externalIPs")
      value.items([&](kube::JsonValue one) { add_address(one, service.external_ips); });
    read_spec_field(field, value, spec);
  };
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section == "metadata") content.fields(read_metadata);
    if (section == "spec") content.fields(read_spec);
    if (section != "status") return;
    content.fields(
        [&](std::string_view field, kube::JsonValue value) { read_status_field(field, value, service); });
  });
  service.is_ipv6_first = !spec.families.empty() && spec.families.front();
  if (is_load_balancer) {
    apply_annotations(service.ns, annotations, spec);
    service.spec = std::make_shared<const Spec>(std::move(spec));
  }
  return service;
}

}  // namespace lbo::service
