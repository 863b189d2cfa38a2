#include "operator/addresses/grant.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "informer/http/text.hpp"
#include "operator/addresses/floating_status.hpp"
#include "operator/api/text.hpp"

namespace lbo::addresses {
namespace {

constexpr std::size_t kLongestQuotedAddress = 60;
constexpr std::string_view kVipsPath = "spec.providers.floating.vips";

struct VipRequest {
  std::string text;
  std::string interface;
  bool active_active = false;
  /// The field that asks.
  std::string_view path = kVipsPath;
};

std::vector<VipRequest> requests_in(const api::Providers& providers, bool with_ipvsdr) {
  constexpr std::string_view kPath = "spec.providers.ipvsdr";
  std::vector<VipRequest> requests;
  if (const auto& floating = providers.floating) {
    for (const std::string& vip : floating->vips) {
      requests.push_back({vip, floating->interface, floating->active_active});
    }
  }
  if (const auto& ipvsdr = providers.ipvsdr; ipvsdr && with_ipvsdr) {
    if (!ipvsdr->vip.empty())
      requests.push_back({ipvsdr->vip, ipvsdr->interface, ipvsdr->active_active, kPath});
    for (const std::string& vip : ipvsdr->vips) {
      requests.push_back({vip, ipvsdr->interface, ipvsdr->active_active, kPath});
    }
  }
  return requests;
}

std::string outside_allowed_ranges(const Options& options) {
  std::vector<std::string> ranges;
  ranges.reserve(options.allowed_ranges.size());
  for (const net::Cidr& range : options.allowed_ranges) ranges.push_back(range.to_string());
  return std::format(
      "is outside agent.allowedRanges ({}); choose an address inside them, or add its range to the chart's "
      "values",
      ranges.empty() ? "none are set" : api::sample_of(ranges));
}

bool has(const Cluster& cluster, Owner::Kind kind, std::string_view key, const Ip& vip) {
  return std::ranges::contains(cluster.allocator.owners(vip), Owner(kind, key));
}

/// Among load balancers, the least wins. Orders come first, since agents act on them.
auto precedence(const std::string& key, const Ip& vip, const Cluster& cluster) {
  const auto balancer = cluster.balancers.find(key);
  return std::tuple(!has(cluster, Owner::Kind::Orders, key, vip),
                    !has(cluster, Owner::Kind::Status, key, vip), balancer ? balancer->created : std::nullopt,
                    key);
}

/// Who has the address, or comes first for it, as the end of a sentence that begins with the address.
std::optional<std::string> why_taken(const std::string& key, const Ip& vip, const Cluster& cluster) {
  std::string first = key;
  for (const Owner& owner : cluster.allocator.owners(vip)) {
    const std::string other = owner.key.str();
    if (owner.kind == Owner::Kind::Node) {
      return std::format("is the address of node {}; choose a free one", other);
    }
    if (owner.kind == Owner::Kind::Service) {
      if (has(cluster, Owner::Kind::Status, key, vip)) continue;
      return std::format("belongs to Service {}; choose another, or delete that Service", other);
    }
    if (owner.kind == Owner::Kind::Subnet || owner.kind == Owner::Kind::Wanted || other == first) continue;
    if (precedence(other, vip, cluster) < precedence(first, vip, cluster)) first = other;
  }
  if (first == key) return std::nullopt;
  return std::format("belongs to LoadBalancer {}; choose another, or remove it there", first);
}

std::optional<api::Verdict> refusal_of(const std::string& key, const VipRequest& request,
                                       const Cluster& cluster) {
  const auto refuse = [&](std::string reason, std::string_view why, bool under_way = false) {
    const std::string quoted = http::bounded_text(request.text, kLongestQuotedAddress);
    return api::Verdict{false, std::move(reason), std::format("{}: {} {}", request.path, quoted, why),
                        under_way};
  };
  const Ip vip = Ip::parse(request.text).value_or(Ip());
  if (const auto why = why_not_allowed(vip, cluster.options)) return refuse("AddressNotAllowed", *why);
  if (const auto why = why_taken(key, vip, cluster)) return refuse("AddressInUse", *why);
  if (cluster.services_state == ServicesState::Loading && !has(cluster, Owner::Kind::Status, key, vip) &&
      !has(cluster, Owner::Kind::Orders, key, vip)) {
    return refuse("Progressing", "waits until the Services' addresses have been read", true);
  }
  return std::nullopt;
}

/// Whether a load balancer has the address although its spec no longer names it.
bool is_being_given_up(const Ip& vip, const Cluster& cluster) {
  return std::ranges::any_of(cluster.allocator.owners(vip), [&](const Owner& owner) {
    return owner.kind == Owner::Kind::Status && !has(cluster, Owner::Kind::Request, owner.key.view(), vip);
  });
}

/// Adds the working addresses that the spec no longer names, while one that it names is not held.
void keep_until_replaced(const api::LoadBalancer& balancer, const std::vector<VipRequest>& requests,
                         const Cluster& cluster, Grants& grants) {
  const FloatingStatus stored = FloatingStatus::read(balancer.status);
  const auto works = [&](const VipStatus* one) {
    return one != nullptr && (!one->holders.empty() || stored.announce == api::Announce::None);
  };
  bool waits = false;
  bool swaps = false;
  for (const VipRequest& request : requests) {
    const Ip vip = Ip::parse(request.text).value_or(Ip());
    waits = waits || !works(stored.find(vip));
    swaps = swaps || is_being_given_up(vip, cluster);
  }
  if (!waits) return;
  for (const VipStatus& old : stored.addresses) {
    if (std::ranges::contains(grants.granted, old.vip, &Grant::vip) || !(old.retiring || works(&old)))
      continue;
    // Two load balancers that swap addresses would wait for each other for ever.
    if (swaps && std::ranges::contains(cluster.allocator.owners(old.vip), Owner::Kind::Request, &Owner::kind))
      continue;
    if (refusal_of(balancer.key(), {old.vip.to_string()}, cluster)) continue;
    grants.granted.push_back({old.vip, old.interface, old.active_active, true});
  }
}

/// The parts of the range that are allowed, in order and without overlap.
std::vector<net::Range> allowed_parts(const net::Range& range, const Options& options) {
  std::vector<net::Range> allowed;
  allowed.reserve(options.allowed_ranges.size());
  for (const net::Cidr& one : options.allowed_ranges) allowed.push_back({one.first(), one.last()});
  std::ranges::sort(allowed);
  std::vector<net::Range> parts;
  for (const net::Range& one : allowed) {
    const net::Range part{std::max(range.first, one.first), std::min(range.last, one.last)};
    if (part.last < part.first) continue;
    if (!parts.empty() && (part.first <= parts.back().last || part.first == parts.back().last.next())) {
      parts.back().last = std::max(parts.back().last, part.last);
    } else {
      parts.push_back(part);
    }
  }
  return parts;
}

void refuse_ranges(const api::ServicePool& services, const Options& options, Grants& grants) {
  for (const net::Range& range : services.addresses) {
    if (allowed_parts(range, options) == std::vector{range}) continue;
    grants.refusals.push_back({false, "AddressNotAllowed",
                               std::format("spec.providers.floating.services.addresses: all or part of {} {}",
                                           range.to_string(), outside_allowed_ranges(options))});
  }
}

}  // namespace

Grants grant(const api::LoadBalancer& balancer, const Cluster& cluster) {
  Grants grants;
  if (balancer.deleting || !has_floating_address(balancer)) return grants;
  if (!cluster.options.agent_enabled && announce_of(balancer, cluster) != api::Announce::None) return grants;
  const std::string key = balancer.key();
  if (cluster.is_frozen(balancer)) {
    for (const VipStatus& kept : FloatingStatus::read(balancer.status).addresses) {
      if (auto refusal = refusal_of(key, {kept.vip.to_string()}, cluster)) {
        grants.refusals.push_back(std::move(*refusal));
      } else {
        grants.granted.push_back({kept.vip, kept.interface, kept.active_active, kept.retiring});
      }
    }
    return grants;
  }

  const std::vector<VipRequest> requests = requests_in(balancer.providers, cluster.options.agent_enabled);
  for (const VipRequest& request : requests) {
    if (auto refusal = refusal_of(key, request, cluster)) {
      grants.refusals.push_back(std::move(*refusal));
    } else if (const Ip vip = Ip::parse(request.text).value_or(Ip());
               !std::ranges::contains(grants.granted, vip, &Grant::vip)) {
      grants.granted.push_back({vip, request.interface, request.active_active});
    }
  }
  keep_until_replaced(balancer, requests, cluster, grants);
  if (const auto& floating = balancer.providers.floating; floating && floating->services) {
    refuse_ranges(*floating->services, cluster.options, grants);
  }
  return grants;
}

std::optional<std::string> why_not_allowed(const Ip& address, const Options& options) {
  if (!address.is_global_unicast()) return "is not a unicast IP address; write one such as 192.0.2.10";
  if (!any_contains(options.allowed_ranges, address)) return outside_allowed_ranges(options);
  return std::nullopt;
}

std::vector<Ip> requested_vips(const api::LoadBalancer& balancer) {
  std::vector<Ip> vips;
  for (const VipRequest& request : requests_in(balancer.providers, true)) {
    if (const auto vip = Ip::parse(request.text)) vips.push_back(*vip);
  }
  return vips;
}

std::vector<net::Range> service_ranges(const api::LoadBalancer& balancer, const Options& options) {
  std::vector<net::Range> ranges;
  if (const auto& floating = balancer.providers.floating; floating && floating->services) {
    for (const net::Range& range : floating->services->addresses) {
      ranges.append_range(allowed_parts(range, options));
    }
  }
  return ranges;
}

api::Announce announce_of(const api::LoadBalancer& balancer, const Cluster& cluster) {
  if (cluster.is_frozen(balancer)) return FloatingStatus::read(balancer.status).announce;
  return balancer.providers.floating ? balancer.providers.floating->announce : api::Announce::Layer2;
}

bool needs_agents(const api::LoadBalancer& balancer, const Cluster& cluster) {
  if (!cluster.options.agent_enabled || balancer.deleting || !has_floating_address(balancer) ||
      announce_of(balancer, cluster) == api::Announce::None) {
    return false;
  }
  const bool serves_services = cluster.is_frozen(balancer)
                                   ? FloatingStatus::read(balancer.status).services.has_value()
                                   : balancer.providers.floating && balancer.providers.floating->services;
  return serves_services || !grant(balancer, cluster).granted.empty();
}

bool has_floating_address(const api::LoadBalancer& balancer) {
  if (balancer.providers.floating || balancer.providers.ipvsdr) return true;
  const boost::json::value* const statuses = balancer.status.if_contains("providersStatuses");
  return statuses != nullptr && statuses->is_object() && statuses->get_object().contains("floating");
}

}  // namespace lbo::addresses
