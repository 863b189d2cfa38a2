#include "operator/proxy/provider_crds.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <set>
#include <string_view>

#include "informer/kube/json.hpp"
#include "operator/api/text.hpp"
#include "operator/proxy/given_template.hpp"

namespace lbo::proxy {
namespace {

constexpr std::string_view kGatewayVersion = "gateway.networking.k8s.io/v1";
constexpr auto kWatchedVersions = std::to_array<std::string_view>(
    {kGatewayVersion, "traefik.io/v1alpha1", "networking.internal.knative.dev/v1alpha1"});
/// Traefik watches these two in versions other than v1.
constexpr auto kUncheckedResources = std::to_array<std::string_view>({"referencegrants", "tcproutes"});

/// By discovery, which any client may read. A group or version that does not exist has no resources.
http::Task<kube::Result<std::set<std::string, std::less<>>>> served_resources(kube::Client& client,
                                                                              std::string_view api_version) {
  std::set<std::string, std::less<>> names;
  auto reply = co_await client.list({.resource = {.api_version = api_version}}, {}, {});
  if (!reply && reply.error().not_found()) co_return names;
  if (!reply) co_return std::unexpected(std::move(reply.error()));
  const boost::json::value list = kube::parse_json(std::move(*reply)).value_or(nullptr);
  for (const boost::json::value& one : items_of(as_object(list), "resources"))
    names.emplace(text_of(as_object(one), "name"));
  co_return names;
}

}  // namespace

http::Task<kube::Result<std::vector<std::string>>> missing_crds(kube::Client& client,
                                                                std::vector<Permission> permissions) {
  std::vector<std::string> missing;
  for (const std::string_view api_version : kWatchedVersions) {
    const std::string_view group = api_version.substr(0, api_version.find('/'));
    std::set<std::string_view> wanted;
    for (const Permission& one : permissions) {
      if (one.group == group && !std::ranges::contains(kUncheckedResources, one.resource))
        wanted.insert(one.resource);
    }
    if (wanted.empty()) continue;
    auto served = co_await served_resources(client, api_version);
    if (!served && served.error().transient()) co_return std::unexpected(std::move(served.error()));
    // The check only explains, so a cluster that forbids discovery goes without it.
    if (!served) continue;
    for (const std::string_view resource : wanted) {
      if (!served->contains(resource)) missing.push_back(std::format("{}.{}", resource, api_version));
    }
  }
  co_return missing;
}

api::Verdict verdict_on_crds(const std::vector<std::string>& missing) {
  const std::string lack = std::format("the API server does not serve {}", api::sample_of(missing));
  if (missing.front().ends_with(kGatewayVersion)) {
    return {false, "GatewayAPIMissing",
            lack + ", so no Gateway works; install the Gateway API's CRDs of v1.5 or later"};
  }
  return {false, "UnmetRequirement",
          lack + ", so a provider in spec.proxy.config loads no route; install its CRDs, or turn it off"};
}

}  // namespace lbo::proxy
