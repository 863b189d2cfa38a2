#include "operator/proxy/traefik_mounts.hpp"

#include <algorithm>
#include <format>

#include <boost/json/value.hpp>

#include "operator/desired/json_edit.hpp"
#include "operator/proxy/given_template.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::proxy {

namespace {

namespace json = boost::json;

Mount routes_mount(const api::LoadBalancer& balancer, std::string path) {
  return {std::move(path),
          {{"name", "lb-operator-routes"}, {"configMap", json::object{{"name", routes_name(balancer)}}}},
          true};
}

/// Mounts a volume of the user's again, in our folder, with our routes in a subfolder.
std::vector<Mount> above_routes(const api::LoadBalancer& balancer, json::object volume) {
  volume["name"] = "lb-operator-own-routes";
  return {Mount{std::string(kRoutesFolder), std::move(volume), true},
          routes_mount(balancer, std::format("{}/lb-operator", kRoutesFolder))};
}

/// Traefik reads subfolders too, so ours is mounted inside the user's.
std::expected<std::vector<Mount>, std::string> join_directory(const api::LoadBalancer& balancer,
                                                              std::string_view directory) {
  const json::object& mount = given_mount(*balancer.proxy, directory);
  const json::object& volume = given_volume(*balancer.proxy, text_of(mount, "name"));
  // The kubelet makes a mount point in a volume that it fills; elsewhere the runtime must be able to write.
  const bool can_nest =
      holds_api_data(volume) ? text_of(mount, "subPath").empty() : !has_value(mount, "readOnly", true);
  if (!directory.starts_with('/') || directory.contains('$') || !can_nest) {
    return std::unexpected(
        "providers.file.directory must be an absolute path in a ConfigMap, a Secret or a writable volume");
  }
  if (directory.ends_with('/')) directory.remove_suffix(1);
  return std::vector{routes_mount(balancer, std::format("{}/lb-operator", directory))};
}

/// Traefik reads either one file or one folder. So the user's file is mounted again, alone in a folder.
std::expected<std::vector<Mount>, std::string> join_file(const api::LoadBalancer& balancer,
                                                         std::string_view file) {
  const json::object& mount = given_mount(*balancer.proxy, file);
  json::object volume = given_volume(*balancer.proxy, text_of(mount, "name"));
  const bool is_loadable = file.ends_with(".yaml") || file.ends_with(".yml") || file.ends_with(".toml");
  if (!is_loadable || (!volume.contains("configMap") && !volume.contains("secret"))) {
    return std::unexpected(
        "providers.file.filename must be a YAML or TOML file in a ConfigMap or a Secret; otherwise use "
        "providers.file.directory");
  }
  std::string in_volume = std::format("{}/{}", text_of(mount, "subPath"),
                                      file.substr(std::min(text_of(mount, "mountPath").size(), file.size())));
  in_volume.erase(std::ranges::unique(in_volume, [](char a, char b) { return a == '/' && b == '/'; }).begin(),
                  in_volume.end());
  if (in_volume.ends_with('/')) in_volume.pop_back();
  if (in_volume.starts_with('/')) in_volume.erase(0, 1);

  json::object& source = desired::object_at(volume, volume.contains("configMap") ? "configMap" : "secret");
  std::string key = in_volume;
  for (const json::value& item : items_of(source, "items")) {
    if (text_of(as_object(item), "path") == in_volume) key = text_of(as_object(item), "key");
  }
  source["items"] = json::array{json::object{{"key", key}, {"path", file.substr(file.rfind('/') + 1)}}};
  return above_routes(balancer, std::move(volume));
}

/// The user's folder is mounted again, so that the default certificate can be added to it.
std::expected<std::vector<Mount>, std::string> copy_directory(const api::LoadBalancer& balancer,
                                                              std::string_view directory) {
  const api::ProxySpec& proxy = *balancer.proxy;
  const json::object& mount = given_mount(proxy, directory);
  const json::object& volume = given_volume(proxy, text_of(mount, "name"));
  const auto mounts_inside = std::ranges::count_if(
      items_of(given_traefik(proxy), "volumeMounts"),
      [&](const json::value& one) { return is_within(text_of(as_object(one), "mountPath"), directory); });
  const bool is_whole =
      is_within(text_of(mount, "mountPath"), directory) && text_of(mount, "subPath").empty();
  if (!is_whole || mounts_inside != 1 ||
      !(volume.contains("configMap") || volume.contains("secret") || volume.contains("projected"))) {
    return std::unexpected(
        "providers.file.directory must be one whole ConfigMap, Secret or projected volume; otherwise set "
        "tls.stores.default in your own files");
  }
  return above_routes(balancer, volume);
}

/// The same files as a projected volume, to which sources can be added.
json::object as_projected(const json::object& volume) {
  if (volume.contains("projected")) return member_of(volume, "projected");
  const std::string_view kind = volume.contains("secret") ? "secret" : "configMap";
  json::object source = member_of(volume, kind);
  json::object projected;
  if (source.contains("defaultMode")) projected["defaultMode"] = source.at("defaultMode");
  if (kind == "secret") source["name"] = std::string(text_of(source, "secretName"));
  source.erase("defaultMode");
  source.erase("secretName");
  projected["sources"] = json::array{json::object{{kind, std::move(source)}}};
  return projected;
}

/// Traefik watches only the top of its folder, and reads the certificate again when anything changes there.
void add_certificate(const std::string& secret, json::object& top_volume) {
  constexpr int kReadable = 0444;
  const json::array items{json::object{{"key", "tls.crt"}, {"path", kCertificateFile}, {"mode", kReadable}},
                          json::object{{"key", "tls.key"}, {"path", kPrivateKeyFile}, {"mode", kReadable}}};
  json::object projected = as_projected(top_volume);
  desired::array_at(projected, "sources")
      .push_back(json::object{{"secret", json::object{{"name", secret}, {"items", items}}}});
  top_volume = json::object{{"name", "lb-operator-files"}, {"projected", std::move(projected)}};
}

}  // namespace

std::expected<std::vector<Mount>, std::string> mount_routes(const api::LoadBalancer& balancer,
                                                            TraefikOptions& options) {
  const std::string directory(options.value("providers.file.directory"));
  const std::string file(options.value("providers.file.filename"));
  const std::string& certificate = balancer.proxy->default_certificate;
  if (certificate.empty() && !directory.empty()) return join_directory(balancer, directory);

  std::expected<std::vector<Mount>, std::string> mounts =
      std::vector{routes_mount(balancer, std::string(kRoutesFolder))};
  if (certificate.empty() && file.empty()) {
    options.set("providers.file.filename", std::format("{}/{}", kRoutesFolder, kRoutesFile));
    // A change of our file rolls the pods. A watch takes an inotify instance, and the provider does not start
    // on a node that has none free.
    options.set_default("providers.file.watch", "false");
    return mounts;
  }

  if (!directory.empty()) {
    mounts = copy_directory(balancer, directory);
  } else if (!file.empty()) {
    mounts = join_file(balancer, file);
  }
  if (!mounts) return mounts;
  // Given a file and a folder, Traefik reads the folder.
  if (!options.set("providers.file.directory", std::string(kRoutesFolder))) {
    return std::unexpected("move providers.file.directory from the template's args to config");
  }
  if (!certificate.empty()) add_certificate(certificate, mounts->front().volume);
  return mounts;
}

}  // namespace lbo::proxy
