#include "operator/proxy/traefik.hpp"

#include <algorithm>
#include <format>
#include <map>

#include <boost/json/value.hpp>

#include "informer/kube/time.hpp"
#include "operator/desired/json_edit.hpp"
#include "operator/proxy/given_template.hpp"
#include "operator/proxy/traefik_needs.hpp"
#include "operator/proxy/traefik_options.hpp"
#include "operator/proxy/traefik_providers.hpp"
#include "operator/proxy/traefik_routes.hpp"

namespace lbo::proxy {

namespace {

namespace json = boost::json;

constexpr int kFirstUnprivilegedPort = 1024;
constexpr int kUnprivilegedUser = 65532;
/// Without the canary, Traefik gets this long to load its Ingresses before an open port counts as ready.
constexpr int kSecondsToLoad = 5;
/// For a whole request with its body. Traefik has no limit for the headers alone, so this bounds those too.
constexpr std::string_view kReadTimeout = "900s";

/// An IANA service name, as Kubernetes demands of a container port.
bool is_port_name(std::string_view name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_allowed = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '-'; };
  return name.size() <= 15 && std::ranges::all_of(name, is_allowed) && std::ranges::any_of(name, is_letter) &&
         !name.starts_with('-') && !name.ends_with('-') && !name.contains("--");
}

/// In the order of their numbers.
json::array container_ports(const api::LoadBalancer& balancer, const TraefikOptions& options) {
  const bool host_network = uses_host_network(balancer);
  std::map<std::pair<int, std::string>, json::object> ports;
  const auto declare = [&](const Port& port, std::string_view name) {
    const auto [found, is_new] = ports.try_emplace({port.number, port.protocol});
    json::object& declared = found->second;
    if (!is_new) {
      // A container can list a port only once, so one that is bound on two addresses claims them all.
      declared.erase("hostIP");
      return;
    }
    declared = {{"containerPort", port.number}, {"protocol", port.protocol}};
    if (is_port_name(name)) declared["name"] = name;
    if (host_network && !port.host_ip.empty()) declared["hostIP"] = port.host_ip;
    if (!host_network && !balancer.nodes.empty() && port.host_ip.empty()) declared["hostPort"] = port.number;
  };
  for (const EntryPoint& one : options.entry_points()) {
    declare(one.port, one.name);
    if (options.is_on(std::format("entrypoints.{}.http3", one.name))) {
      declare({one.port.number, "UDP", one.port.host_ip}, "");
    }
  }
  json::array listed;
  for (auto& [key, declared] : ports) listed.push_back(std::move(declared));
  return listed;
}

/// Where the probes reach `web`. The port is given by number, since the template may rename it.
json::object web_address(const api::LoadBalancer& balancer, const TraefikOptions& options) {
  const std::optional<EntryPoint> web = options.entry_point("web");
  json::object address{{"port", web ? web->port.number : balancer.proxy->http_port}};
  if (web && !web->host.empty() && uses_host_network(balancer)) address["host"] = web->host;
  return address;
}

json::object readiness_probe(json::object web, bool probes_canary) {
  if (!probes_canary) {
    return {{"tcpSocket", std::move(web)},
            {"initialDelaySeconds", kSecondsToLoad},
            {"periodSeconds", 2},
            {"failureThreshold", 2}};
  }
  web["path"] = kReadinessPath;
  // A redirect on `web` passes for success in the moment before Traefik has read the routes, hence two.
  return {
      {"httpGet", std::move(web)}, {"periodSeconds", 1}, {"successThreshold", 2}, {"failureThreshold", 3}};
}

/// Runtimes give a non-root process no ambient capabilities, the image's binary has no file capability, and a
/// pod on the host network may set no `net.*` sysctl. So only root can bind a low port there.
json::object container_security(bool needs_root) {
  json::object capabilities{{"drop", json::array{"ALL"}}};
  if (needs_root) capabilities["add"] = json::array{"NET_BIND_SERVICE"};
  return {{"runAsUser", needs_root ? 0 : kUnprivilegedUser},
          {"runAsGroup", kUnprivilegedUser},
          {"runAsNonRoot", !needs_root},
          {"allowPrivilegeEscalation", false},
          {"readOnlyRootFilesystem", true},
          {"capabilities", std::move(capabilities)}};
}

json::object pod_security(bool open_low_ports) {
  json::object security{{"seccompProfile", json::object{{"type", "RuntimeDefault"}}}};
  if (open_low_ports) {
    security["sysctls"] =
        json::array{json::object{{"name", "net.ipv4.ip_unprivileged_port_start"}, {"value", "0"}}};
  }
  return security;
}

/// What may keep the preset's arguments or volumes from reaching Traefik, if anything does.
std::optional<std::string> what_overrides_arguments(const api::ProxySpec& proxy,
                                                    const TraefikOptions& options) {
  // Traefik ignores its arguments if it finds a configuration file.
  if (options.has("configfile")) return "configfile";
  const json::object& container = given_traefik(proxy);
  for (const json::value& mount : items_of(container, "volumeMounts")) {
    const std::string_view path = text_of(as_object(mount), "mountPath");
    const bool is_for_file_provider = is_within(options.value("providers.file.directory"), path) ||
                                      is_within(options.value("providers.file.filename"), path);
    const bool is_searched = path == "/etc/traefik" || path == "/etc/traefik/" ||
                             path.starts_with("/etc/traefik/traefik.") || path.starts_with("/traefik.");
    if (is_searched && !is_for_file_provider) return std::format("the template's mount at {}", path);
  }
  if (is_erased(container, "args") || is_erased(container, "volumeMounts") ||
      is_erased(given_spec(proxy), "volumes")) {
    return "a null in the template";
  }
  return std::nullopt;
}

bool has_own_readiness_probe(const api::ProxySpec& proxy) {
  const json::object& probe = member_of(given_traefik(proxy), "readinessProbe");
  return is_erased(given_traefik(proxy), "readinessProbe") || probe.contains("httpGet") ||
         probe.contains("tcpSocket") || probe.contains("exec") || probe.contains("grpc");
}

/// Decides whether the probe uses the canary, and returns the mounts of our routes if anything needs them.
std::expected<std::vector<Mount>, std::string> plan_routes(const api::LoadBalancer& balancer, Canary canary,
                                                           TraefikOptions& options, Needs& needs) {
  const api::ProxySpec& proxy = *balancer.proxy;
  const bool needs_routes = !proxy.ports.empty() || !proxy.default_certificate.empty();
  std::optional<std::string> against_canary = what_overrides_arguments(proxy, options);
  if (against_canary && (needs_routes || proxy.gateway_api || proxy.metrics_port != 0)) {
    needs.notes.push_back(
        std::format("ports, defaultCertificate, gatewayAPI and metricsPort have no effect if {} replaces "
                    "Traefik's arguments",
                    *against_canary));
  }
  if (!against_canary && given_traefik(proxy).contains("command")) against_canary = "the template's command";
  if (!against_canary) against_canary = option_against_canary(balancer, options);

  const bool may_probe = canary == Canary::Available && !has_own_readiness_probe(proxy);
  std::expected<std::vector<Mount>, std::string> mounts;
  if ((may_probe && !against_canary) || needs_routes) mounts = load_routes(balancer, options);
  if (!mounts && needs_routes) {
    return std::unexpected(std::format("spec.proxy.{}: cannot be added to your file provider: {}",
                                       proxy.default_certificate.empty() ? "ports" : "defaultCertificate",
                                       mounts.error()));
  }
  if (!mounts) against_canary = "the place of the file provider's files";

  needs.probes_canary = may_probe && !against_canary;
  if (may_probe && against_canary) {
    needs.notes.push_back(
        std::format("readiness shows only that the port is open, because of {}", *against_canary));
  }
  return std::move(mounts).value_or(std::vector<Mount>());
}

/// Traefik also takes a bare number of seconds.
std::chrono::seconds option_seconds(const TraefikOptions& options, const std::string& key) {
  const std::string text(options.value(key, "0"));
  const auto parsed =
      kube::parse_duration(text).or_else([&](auto&&) { return kube::parse_duration(text + "s"); });
  return std::chrono::ceil<std::chrono::seconds>(parsed.value_or(std::chrono::nanoseconds()));
}

/// Makes the pod's grace period and Traefik's wait for open requests fit each other.
Shutdown plan_shutdown(const api::ProxySpec& proxy, TraefikOptions& options) {
  std::vector<std::string> prefixes;
  std::chrono::seconds finish = kDefaultTimeToFinish;
  for (const EntryPoint& one : options.entry_points()) {
    // UDP has no request to finish, and Traefik would wait for idle sessions.
    if (one.port.protocol != "TCP") continue;
    const std::string& prefix =
        prefixes.emplace_back(std::format("entrypoints.{}.transport.lifecycle.", one.name));
    finish = std::max(finish, option_seconds(options, prefix + "requestacceptgracetimeout") +
                                  option_seconds(options, prefix + "gracetimeout"));
  }
  const Shutdown shutdown = shutdown_of(proxy, finish);
  for (const std::string& prefix : prefixes) {
    options.set_default(prefix + "gracetimeout", std::format("{}s", shutdown.finish.count()));
  }
  return shutdown;
}

/// Lets an upload or a stream last, and has a keep-alive client reconnect well before a drain ends. The rest
/// of the drain is for the client to learn the new addresses.
void set_connection_limits(const Shutdown& shutdown, TraefikOptions& options) {
  const auto keep_alive = std::chrono::milliseconds(shutdown.drain) / 3;
  for (const EntryPoint& one : options.entry_points()) {
    if (one.port.protocol != "TCP" || one.name == "metrics" || one.name == kTraefik) continue;
    const std::string transport = std::format("entrypoints.{}.transport.", one.name);
    options.set_default(transport + "respondingtimeouts.readtimeout", std::string(kReadTimeout));
    if (keep_alive.count() > 0)
      options.set_default(transport + "keepalivemaxtime", kube::format_duration(keep_alive));
  }
}

Mount empty_folder(std::string_view name, std::string path) {
  return {std::move(path), {{"name", name}, {"emptyDir", json::object()}}};
}

}  // namespace

std::expected<Preset, std::string> traefik_preset(const api::LoadBalancer& balancer, Canary canary) {
  TraefikOptions options(balancer);
  Preset preset{.shutdown = plan_shutdown(*balancer.proxy, options), .routes = routes_file(balancer)};
  set_connection_limits(preset.shutdown, options);
  set_provider_defaults(balancer, options, preset.needs);
  add_needs(balancer, options, preset.needs);

  auto mounts = plan_routes(balancer, canary, options, preset.needs);
  if (!mounts) return std::unexpected(std::move(mounts.error()));
  mounts->insert(mounts->begin(), empty_folder("tmp", "/tmp"));
  for (const std::string& folder : writable_folders(*balancer.proxy, options, preset.needs)) {
    mounts->push_back(empty_folder("lb-operator-" + desired::digest(folder).substr(0, 8), folder));
  }
  json::array volumes;
  json::array volume_mounts;
  for (const Mount& mount : *mounts) {
    json::object mounted{{"name", mount.volume.at("name")}, {"mountPath", mount.path}};
    if (mount.read_only) mounted["readOnly"] = true;
    volume_mounts.push_back(std::move(mounted));
    volumes.push_back(mount.volume);
  }

  const bool host_network = uses_host_network(balancer);
  const bool has_low_port = std::ranges::any_of(
      options.entry_points(), [](const EntryPoint& one) { return one.port.number < kFirstUnprivilegedPort; });
  const json::object web = web_address(balancer, options);
  json::object container{
      {"name", kTraefik},
      {"image", kTraefikImage},
      {"args", options.arguments()},
      {"ports", container_ports(balancer, options)},
      {"readinessProbe", readiness_probe(web, preset.needs.probes_canary)},
      // A restart would not mend a missing right or an API server that is down.
      {"livenessProbe", json::object{{"tcpSocket", web}, {"periodSeconds", 10}, {"failureThreshold", 6}}},
      {"resources", json::object{{"requests", json::object{{"cpu", "100m"}, {"memory", "64Mi"}}}}},
      {"securityContext", container_security(has_low_port && host_network)},
      {"volumeMounts", std::move(volume_mounts)}};
  preset.pod_spec = {{"containers", json::array{std::move(container)}},
                     {"securityContext", pod_security(has_low_port && !host_network)},
                     {"volumes", std::move(volumes)}};
  return preset;
}

}  // namespace lbo::proxy
