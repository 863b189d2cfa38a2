#include "operator/proxy/backends.hpp"

#include <algorithm>
#include <format>

#include "operator/proxy/naming.hpp"

namespace lbo::proxy {
namespace {

bool service_answers(const boost::json::value& service, const api::ForwardedPort& wanted) {
  std::vector<std::string> ignored;
  const api::Field spec = api::Field(&service, "", ignored)["spec"];
  // The name of such a Service resolves to pods or to another host, whose ports it need not list.
  if (spec["clusterIP"].text() == "None" || spec["type"].text() == "ExternalName") return true;
  return std::ranges::any_of(spec["ports"].items(), [&](const api::Field& port) {
    return port["port"].integer(1, 65535) == wanted.service_port &&
           port["protocol"].text("TCP") == wanted.protocol;
  });
}

}  // namespace

http::Task<kube::Result<std::vector<std::string>>> missing_backends(kube::Client& client,
                                                                    const api::LoadBalancer& balancer) {
  std::vector<std::string> missing;
  if (!balancer.proxy || balancer.proxy->type != kTraefik) co_return missing;
  for (const api::ForwardedPort& port : balancer.proxy->ports) {
    auto reply = co_await client.get({kServices, balancer.ns, port.service});
    if (!reply && !reply.error().not_found()) co_return std::unexpected(std::move(reply.error()));
    const std::string entry =
        std::format("spec.proxy.ports {}: Service {}/{}", port.name, balancer.ns, port.service);
    if (!reply) {
      missing.push_back(entry + " does not exist");
    } else if (!service_answers(kube::parse_json(std::move(*reply)).value_or(nullptr), port)) {
      missing.push_back(std::format("{} has no port {}/{}", entry, port.service_port, port.protocol));
    }
  }
  co_return missing;
}

}  // namespace lbo::proxy
