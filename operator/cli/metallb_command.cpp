#include <algorithm>
#include <array>
#include <format>
#include <iostream>
#include <set>

#include "informer/pager.hpp"
#include "operator/api/text.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/operator_settings.hpp"
#include "operator/cli/output.hpp"
#include "operator/cli/yaml_output.hpp"
#include "operator/metallb/peers.hpp"
#include "operator/metallb/pools.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/service/service.hpp"

namespace lbo::cli {
namespace {

using metallb::Objects;

struct MetalLbKind {
  kube::Resource resource;
  Objects::List Objects::* list;
};

constexpr std::string_view kMetalLbVersion = "metallb.io/v1beta1";
constexpr auto kMetalLbKinds = std::to_array<MetalLbKind>({
    {{kMetalLbVersion, "ipaddresspools", "IPAddressPool", true}, &Objects::pools},
    {{kMetalLbVersion, "l2advertisements", "L2Advertisement", true}, &Objects::l2_advertisements},
    {{kMetalLbVersion, "bgpadvertisements", "BGPAdvertisement", true}, &Objects::bgp_advertisements},
    {{"metallb.io/v1beta2", "bgppeers", "BGPPeer", true}, &Objects::peers},
    {{kMetalLbVersion, "bfdprofiles", "BFDProfile", true}, &Objects::bfd_profiles},
    {{kMetalLbVersion, "communities", "Community", true}, &Objects::communities},
});

http::Task<kube::Result<Objects>> read_metallb(kube::Client& client) {
  Objects objects;
  for (const MetalLbKind& kind : kMetalLbKinds) {
    const auto listed = co_await informer::for_each_item(
        client, {.target = {kind.resource}},
        [&](kube::JsonValue item) { (objects.*kind.list).push_back(item.tree().value_or(nullptr)); });
    if (!listed && !listed.error().not_found()) co_return std::unexpected(listed.error());
  }
  co_return objects;
}

/// The Services with an address of MetalLB's that we would never touch.
std::vector<std::string> of_another_class(
    const std::vector<std::shared_ptr<const service::Service>>& services,
    const std::vector<net::Range>& ranges) {
  const auto is_in_a_pool = [&](const net::Ip& address) {
    return std::ranges::any_of(ranges, [&](const net::Range& range) { return range.contains(address); });
  };
  std::vector<std::string> keys;
  for (const auto& one : services) {
    if (one->spec && !one->spec->load_balancer_class.empty() &&
        !api::is_reserved(one->spec->load_balancer_class.view()) &&
        std::ranges::any_of(one->addresses, is_in_a_pool)) {
      keys.push_back(one->key());
    }
  }
  return keys;
}

std::string allowed_ranges_for(const std::vector<net::Range>& ranges) {
  std::vector<std::string> cidrs;
  for (const net::Range& range : ranges) {
    for (const net::Cidr& cidr : range.as_cidrs()) cidrs.push_back(cidr.to_string());
  }
  return api::sample_of(cidrs, ",", cidrs.size());
}

}  // namespace

http::Task<int> run_metallb_export(kube::Client& client, const Options& options) {
  const auto objects = co_await read_metallb(client);
  if (!objects) co_return fail(objects.error().message);
  if (objects->pools.empty()) {
    co_return fail(
        "found no IPAddressPool; MetalLB before 0.13 has a ConfigMap instead, so upgrade it first");
  }
  const auto services = co_await informer::list_all<service::Service>(client, {.target = {proxy::kServices}});
  if (!services) co_return fail(services.error().message);
  const std::string ns = (co_await operator_settings(client, options)).own_namespace;

  metallb::Translation translation;
  const std::vector<net::Range> ranges = metallb::translate_pools(*objects, ns, translation);
  metallb::translate_peers(*objects, ns, translation);
  if (const auto keys = of_another_class(*services, ranges); !keys.empty()) {
    translation.notes.push_back(
        std::format("Services {}: spec.loadBalancerClass: another class is never served, and cannot be "
                    "changed; create them again "
                    "without it, with the annotation {}",
                    api::sample_of(keys, ", ", keys.size()), service::kAddressesAnnotation));
  }
  std::set<std::string> said;
  for (const std::string& note : translation.notes) {
    if (said.insert(note).second) print_warning(note);
  }
  std::cout << std::format("# The chart needs agent.enabled=true and agent.allowedRanges={{{}}}\n",
                           allowed_ranges_for(ranges));
  for (const boost::json::object& manifest : translation.manifests) std::cout << to_yaml(manifest);
  co_return std::cout.flush() ? 0 : fail("cannot write the manifests");
}

}  // namespace lbo::cli
