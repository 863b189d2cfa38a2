#include "operator/ingress/publication.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include <boost/json/serialize.hpp>

#include "operator/net/ip.hpp"
#include "operator/proxy/given_template.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/traefik_options.hpp"

namespace lbo::ingress {

namespace {

namespace json = boost::json;

kube::Symbol access_addresses(const api::LoadBalancer& balancer) {
  std::string addresses;
  for (const json::value& item : proxy::items_of(balancer.status, "accessIPs")) {
    if (item.is_string()) addresses.append(item.get_string()).push_back(' ');
  }
  return kube::Symbol(addresses);
}

}  // namespace

std::optional<Publication> publication_of(const api::LoadBalancer& balancer,
                                          const api::AllowedNamespaces& allowed) {
  using enum Publication::Scope;
  if (balancer.deleting) return std::nullopt;
  if (!allowed.allows(balancer.ns)) return Publication{.scope = None};
  if (balancer.invalid) return Publication{.scope = Published, .addresses = access_addresses(balancer)};
  if (!balancer.proxy || balancer.proxy->type != proxy::kTraefik) return std::nullopt;

  const proxy::TraefikOptions options(balancer);
  const std::string provider = "providers.kubernetesingress";
  if (options.is_on(provider + ".ingressendpoint")) return Publication{.scope = None};
  const std::string_view served = options.value(provider + ".ingressclass");
  if (!options.is_on(provider) || (!served.empty() && served != proxy::ingress_class_name(balancer))) {
    return std::nullopt;
  }
  return Publication{All, access_addresses(balancer), options.list(provider + ".namespaces"),
                     std::format("{}/{}", balancer.ns, proxy::canary_name(balancer))};
}

std::optional<kube::Symbol> addresses_to_write(const Ingress& ingress, const Publication* publication) {
  kube::Symbol wanted;
  if (publication != nullptr) {
    using enum Publication::Scope;
    if (publication->scope == None || (publication->scope == Published && !ingress.published_by_us)) {
      return std::nullopt;
    }
    const bool is_watched =
        publication->namespaces.empty() || std::ranges::contains(publication->namespaces, ingress.ns);
    if (is_watched && ingress.key() != publication->canary) wanted = publication->addresses;
  }
  if (wanted == ingress.addresses || (wanted.empty() && !ingress.published_by_us)) return std::nullopt;
  return wanted;
}

std::string status_patch(const Ingress& ingress, std::string_view addresses) {
  json::array items;
  for (const auto part : std::views::split(addresses, ' ')) {
    const std::string address(part.begin(), part.end());
    if (address.empty()) continue;
    items.push_back(json::object{{net::Ip::parse(address) ? "ip" : "hostname", address}});
  }
  json::object balancer{{"ingress", nullptr}};
  if (!items.empty()) balancer["ingress"] = std::move(items);
  return json::serialize(
      json::object{{"metadata", json::object{{"resourceVersion", ingress.resource_version}}},
                   {"status", json::object{{"loadBalancer", std::move(balancer)}}}});
}

}  // namespace lbo::ingress
