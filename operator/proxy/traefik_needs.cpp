#include "operator/proxy/traefik_needs.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <initializer_list>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value.hpp>

#include "operator/proxy/given_template.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::proxy {

namespace {

constexpr std::string_view kDataFolder = "/data";
constexpr std::string_view kPluginFolder = "plugins-storage";
/// An empty volume over one of these would hide files that the container needs.
constexpr std::array<std::string_view, 12> kSystemFolders{
    "/bin",  "/etc", "/etc/ssl", "/etc/ssl/certs", "/lib",           "/run",
    "/sbin", "/usr", "/usr/bin", "/usr/local",     "/usr/local/bin", "/var/run"};

/// The working directory is the root folder, unless the template sets another.
std::string absolute_path(const api::ProxySpec& proxy, std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  if (path.starts_with("./")) path.remove_prefix(2);
  std::string_view base = text_of(given_traefik(proxy), "workingDir");
  if (base.ends_with('/')) base.remove_suffix(1);
  return std::format("{}/{}", base, path);
}

class FolderPlan {
 public:
  FolderPlan(const api::ProxySpec& proxy, TraefikOptions& options, Needs& needs)
      : proxy_(proxy), options_(options), needs_(needs) {}

  /// Makes the file that the option names writable. Says whether it is lost with the pod.
  bool provide_file(const std::string& key, std::string_view fallback = {}) {
    if (options_.value(key, fallback).empty()) return false;
    const std::string file = absolute_path(proxy_, options_.value(key, fallback));
    if (is_within(file, "/dev") || is_within(file, "/proc") || is_mounted(key, file)) return false;
    const std::string folder = file.substr(0, file.rfind('/'));
    if (folder.empty() && options_.set(key, std::format("{}{}", kDataFolder, file))) {
      if (!is_mounted(key, kDataFolder)) folders_.emplace(kDataFolder);
    } else if (folder.empty() || std::ranges::contains(kSystemFolders, folder)) {
      needs_.unmet.push_back(std::format("{} is in a read-only folder; move it to {}", key, kDataFolder));
    } else if (folder != "/tmp") {
      folders_.insert(folder);
    }
    return true;
  }

  void provide_folder(const std::string& key, const std::string& folder) {
    if (!is_mounted(key, folder)) folders_.insert(folder);
  }

  [[nodiscard]] std::vector<std::string> folders() const { return {folders_.begin(), folders_.end()}; }

 private:
  /// Whether the template mounts a volume there. One that cannot be written to is reported.
  bool is_mounted(const std::string& key, std::string_view path) {
    const boost::json::object& mount = given_mount(proxy_, path);
    if (has_value(mount, "readOnly", true) || holds_api_data(given_volume(proxy_, text_of(mount, "name")))) {
      needs_.unmet.push_back(std::format("{} writes to the read-only volume {}; give it a writable one", key,
                                         text_of(mount, "name")));
    }
    return !mount.empty();
  }

  const api::ProxySpec& proxy_;
  TraefikOptions& options_;
  Needs& needs_;
  std::set<std::string> folders_;
};

/// What each Kubernetes provider must list and watch before it loads any route.
class PermissionList {
 public:
  PermissionList(const TraefikOptions& options, const std::string& provider, std::vector<Permission>& into)
      : namespaces_(options.list(provider + ".namespaces")),
        // With an endpoint of its own, the provider reads another cluster or uses other credentials.
        applies_(options.is_on(provider) && options.value(provider + ".endpoint").empty()),
        cluster_scope_(!options.is_on(provider + ".disableclusterscoperesources")),
        into_(into) {
    if (namespaces_.empty()) namespaces_.emplace_back();
    namespaced("", {"services", "secrets"});
    namespaced("discovery.k8s.io", {"endpointslices"});
  }

  void namespaced(std::string_view group, std::initializer_list<std::string_view> resources) {
    for (const std::string& ns : namespaces_) add(group, resources, ns);
  }
  void cluster_wide(std::string_view group, std::initializer_list<std::string_view> resources) {
    if (cluster_scope_) add(group, resources, "");
  }

 private:
  void add(std::string_view group, std::initializer_list<std::string_view> resources, const std::string& ns) {
    for (const std::string_view resource : resources) {
      Permission permission{group, resource, ns};
      if (applies_ && !std::ranges::contains(into_, permission)) into_.push_back(std::move(permission));
    }
  }

  std::vector<std::string> namespaces_;
  bool applies_;
  bool cluster_scope_;
  std::vector<Permission>& into_;
};

void add_permissions(const TraefikOptions& options, Needs& needs) {
  constexpr std::string_view kNetworking = "networking.k8s.io";
  constexpr std::string_view kGateway = "gateway.networking.k8s.io";

  PermissionList ingress(options, "providers.kubernetesingress", needs.ingress_permissions);
  ingress.namespaced(kNetworking, {"ingresses"});
  ingress.cluster_wide("", {"nodes"});
  if (!options.is_on("providers.kubernetesingress.disableingressclasslookup")) {
    ingress.cluster_wide(kNetworking, {"ingressclasses"});
  }

  PermissionList gateway(options, "providers.kubernetesgateway", needs.other_permissions);
  gateway.cluster_wide("", {"namespaces"});
  gateway.cluster_wide(kGateway, {"gatewayclasses"});
  gateway.namespaced("", {"configmaps"});
  gateway.namespaced(kGateway, {"gateways", "httproutes", "grpcroutes", "tlsroutes", "referencegrants",
                                "backendtlspolicies"});
  if (options.is_on("providers.kubernetesgateway.experimentalchannel")) {
    gateway.namespaced(kGateway, {"tcproutes"});
  }

  PermissionList crd(options, "providers.kubernetescrd", needs.other_permissions);
  crd.cluster_wide("", {"nodes"});
  crd.namespaced("", {"configmaps"});
  crd.namespaced("traefik.io",
                 {"ingressroutes", "ingressroutetcps", "ingressrouteudps", "middlewares", "middlewaretcps",
                  "serverstransports", "serverstransporttcps", "tlsoptions", "tlsstores", "traefikservices"});

  PermissionList nginx(options, "providers.kubernetesingressnginx", needs.other_permissions);
  nginx.cluster_wide(kNetworking, {"ingressclasses"});
  nginx.namespaced(kNetworking, {"ingresses"});
  nginx.namespaced("", {"configmaps"});

  PermissionList knative(options, "providers.knative", needs.other_permissions);
  knative.namespaced("networking.internal.knative.dev", {"ingresses"});
}

void check_entry_points(const api::LoadBalancer& balancer, const TraefikOptions& options, Needs& needs) {
  std::vector<std::string> references{"ping.entrypoint", "metrics.prometheus.entrypoint"};
  for (const std::string& resolver : options.names_in("certificatesresolvers")) {
    references.push_back(std::format("certificatesresolvers.{}.acme.httpchallenge.entrypoint", resolver));
  }
  const std::vector<std::string> names = options.names_in("entrypoints");
  for (const std::string& key : references) {
    const std::string name = boost::algorithm::to_lower_copy(std::string(options.value(key)));
    if (name.empty() || name == kTraefik || std::ranges::contains(names, name)) continue;
    needs.unmet.push_back(
        std::format("{} names an entry point that does not exist; set entrypoints.{}.address", key, name));
  }

  const std::vector<EntryPoint> all = options.entry_points();
  for (auto one = all.begin(); one != all.end(); ++one) {
    const auto shares = [&](const EntryPoint& other) { return other.port.collides_with(one->port); };
    const auto earlier = std::find_if(all.begin(), one, shares);
    if (earlier != one && !options.is_on(std::format("entrypoints.{}.reuseport", one->name))) {
      needs.unmet.push_back(std::format("the entry points {} and {} both listen on {}; change one of them",
                                        earlier->name, one->name, one->port.to_string()));
    }
    // Only the kubelet's probes need `web`; another entry point may well be meant for a sidecar.
    if (one->name == "web" && !one->host.empty() && !uses_host_network(balancer)) {
      needs.unmet.push_back(std::format(
          "entrypoints.web.address binds {}, but the pod is not on the host network; leave out the address",
          one->host));
    }
  }
}

void check_files(const api::ProxySpec& proxy, const TraefikOptions& options, Needs& needs) {
  const auto require = [&](const std::string& key, std::string_view path) {
    // A folder may also be filled by mounts inside it.
    const auto is_inside = [&](const boost::json::value& mount) {
      return is_within(text_of(as_object(mount), "mountPath"), path);
    };
    if (!path.starts_with('/') || !given_mount(proxy, path).empty() ||
        std::ranges::any_of(items_of(given_traefik(proxy), "volumeMounts"), is_inside)) {
      return;
    }
    needs.unmet.push_back(
        std::format("{} needs {}, where nothing is mounted; add a volume in spec.proxy.template", key, path));
  };
  const auto require_socket = [&](const std::string& key, std::string_view fallback) {
    constexpr std::string_view kScheme = "unix://";
    const std::string_view address = options.value(key, fallback);
    if (address.starts_with(kScheme)) require(key, address.substr(kScheme.size()));
  };
  require_socket("spiffe.workloadapiaddr", "");
  for (const std::string provider : {"providers.docker", "providers.swarm"}) {
    if (options.is_on(provider)) require_socket(provider + ".endpoint", "unix:///var/run/docker.sock");
  }

  // Another image may have the files built in.
  if (!proxy.image.empty() || given_traefik(proxy).contains("image")) return;
  std::vector<std::string> keys{"configfile", "providers.file.directory", "providers.file.filename",
                                "serverstransport.rootcas", "tcpserverstransport.tls.rootcas"};
  for (const std::string& resolver : options.names_in("certificatesresolvers")) {
    keys.push_back(std::format("certificatesresolvers.{}.acme.cacertificates", resolver));
  }
  for (const std::string& key : keys) {
    for (const std::string& path : options.list(key)) {
      const bool is_provided =
          is_within(path, "/etc/ssl") || is_within(path, "/var/run/secrets") || is_within(path, "/tmp");
      if (!is_provided) require(key, path);
    }
  }
  if (options.is_on("experimental.localplugins")) {
    require("experimental.localplugins", absolute_path(proxy, "plugins-local"));
  }
}

}  // namespace

std::vector<std::string> writable_folders(const api::ProxySpec& proxy, TraefikOptions& options,
                                          Needs& needs) {
  if (has_value(member_of(given_traefik(proxy), "securityContext"), "readOnlyRootFilesystem", false))
    return {};
  FolderPlan plan(proxy, options, needs);
  plan.provide_file("log.filepath");
  plan.provide_file("accesslog.filepath");
  for (const std::string& resolver : options.names_in("certificatesresolvers")) {
    const std::string acme = std::format("certificatesresolvers.{}.acme", resolver);
    if (options.is_on(acme) && plan.provide_file(acme + ".storage", "acme.json")) {
      needs.notes.push_back(
          acme + ".storage is on no volume of the template, so each new pod asks for its certificates again");
    }
  }
  if (options.is_on("experimental.plugins")) {
    plan.provide_folder("experimental.plugins", absolute_path(proxy, kPluginFolder));
  }
  return plan.folders();
}

void add_needs(const api::LoadBalancer& balancer, const TraefikOptions& options, Needs& needs) {
  add_permissions(options, needs);
  check_entry_points(balancer, options, needs);
  check_files(*balancer.proxy, options, needs);

  const api::ProxySpec& proxy = *balancer.proxy;
  if (!needs.ingress_permissions.empty() &&
      has_value(given_spec(proxy), "automountServiceAccountToken", false) &&
      given_mount(proxy, "/var/run/secrets/kubernetes.io/serviceaccount").empty()) {
    needs.unmet.emplace_back(
        "providers.kubernetesingress needs the account's token; remove automountServiceAccountToken from the "
        "template");
  }
}

}  // namespace lbo::proxy
