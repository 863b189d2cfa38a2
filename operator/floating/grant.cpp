#include "operator/floating/grant.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "informer/http/text.hpp"
#include "operator/api/text.hpp"
#include "operator/floating/api/orders.hpp"

namespace lbo::floating {
namespace {

constexpr std::size_t kLongestQuotedAddress = 60;

struct Request {
  std::string text;
  std::string interface;
  /// The field that asks.
  std::string_view path;
};

std::vector<Request> requests_of(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed) {
  constexpr std::string_view kFloating = "spec.providers.floating.vips";
  constexpr std::string_view kIpvsdr = "spec.providers.ipvsdr";
  std::vector<Request> requests;
  if (balancer.deleting) return requests;
  if (is_frozen(balancer, allowed)) {
    for (const AddressOrders& kept : Orders::read(balancer.status).addresses) {
      requests.push_back({kept.vip.to_string(), kept.interface, kFloating});
    }
    return requests;
  }
  if (const auto& floating = balancer.providers.floating) {
    for (const std::string& vip : floating->vips) requests.push_back({vip, floating->interface, kFloating});
  }
  if (const auto& ipvsdr = balancer.providers.ipvsdr) {
    if (!ipvsdr->vip.empty()) requests.push_back({ipvsdr->vip, ipvsdr->interface, kIpvsdr});
    for (const std::string& vip : ipvsdr->vips) requests.push_back({vip, ipvsdr->interface, kIpvsdr});
  }
  return requests;
}

/// The least wins.
auto precedence(const api::LoadBalancer& balancer, const Ip& vip) {
  return std::tuple(Orders::read(balancer.status).find(vip) == nullptr, balancer.created, balancer.key());
}

const api::LoadBalancer* owner_before(const api::LoadBalancer& balancer, const Ip& vip,
                                      const Cluster& cluster) {
  const api::LoadBalancer* owner = &balancer;
  for (const auto& other : cluster.balancers.all()) {
    if (!has_floating_address(*other) || other->key() == balancer.key()) continue;
    const bool asks = std::ranges::any_of(requests_of(*other, cluster.allowed), [&](const Request& request) {
      return Ip::parse(request.text) == vip;
    });
    if (asks && precedence(*other, vip) < precedence(*owner, vip)) owner = other.get();
  }
  return owner == &balancer ? nullptr : owner;
}

std::optional<api::Verdict> refusal_of(const api::LoadBalancer& balancer, const Request& request,
                                       const Cluster& cluster) {
  const auto refuse = [&](std::string reason, std::string_view why) {
    return api::Verdict{
        false, std::move(reason),
        std::format("{}: {} {}", request.path, http::bounded_text(request.text, kLongestQuotedAddress), why)};
  };
  const auto vip = Ip::parse(request.text);
  if (!vip || !vip->is_global_unicast()) {
    return refuse("AddressNotAllowed", "is not a unicast IP address; write one such as 192.0.2.10");
  }
  if (!any_contains(cluster.options.allowed_ranges, *vip)) {
    std::vector<std::string> ranges;
    ranges.reserve(cluster.options.allowed_ranges.size());
    for (const Cidr& range : cluster.options.allowed_ranges) ranges.push_back(range.to_string());
    return refuse(
        "AddressNotAllowed",
        std::format("is outside agent.allowedRanges ({}); choose an address inside them, or add its "
                    "range to the chart's values",
                    api::sample_of(ranges)));
  }
  for (const auto& node : cluster.nodes.all()) {
    if (Ip::parse(node->address) == vip || Ip::parse(node->other_address.view()) == vip) {
      return refuse("AddressInUse", std::format("is the address of node {}; choose a free one", node->name));
    }
  }
  if (const api::LoadBalancer* const owner = owner_before(balancer, *vip, cluster)) {
    return refuse(
        "AddressInUse",
        std::format("belongs to LoadBalancer {}; choose another, or remove it there", owner->key()));
  }
  return std::nullopt;
}

}  // namespace

Grants grant(const api::LoadBalancer& balancer, const Cluster& cluster) {
  Grants grants;
  if (!cluster.options.agent_enabled) return grants;
  for (const Request& request : requests_of(balancer, cluster.allowed)) {
    if (auto refusal = refusal_of(balancer, request, cluster)) {
      grants.refusals.push_back(std::move(*refusal));
    } else if (const Ip vip = *Ip::parse(request.text);
               !std::ranges::contains(grants.granted, vip, &Grant::vip)) {
      grants.granted.push_back({vip, request.interface});
    }
  }
  return grants;
}

bool is_frozen(const api::LoadBalancer& balancer, const api::AllowedNamespaces& allowed) {
  return balancer.invalid || !allowed.allows(balancer.ns);
}

bool has_floating_address(const api::LoadBalancer& balancer) {
  if (balancer.providers.floating || balancer.providers.ipvsdr) return true;
  const boost::json::value* const statuses = balancer.status.if_contains("providersStatuses");
  return statuses != nullptr && statuses->is_object() && statuses->get_object().contains("floating");
}

}  // namespace lbo::floating
