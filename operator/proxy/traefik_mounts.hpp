#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/api/load_balancer.hpp"
#include "operator/proxy/traefik_options.hpp"

/// How our routes and the default certificate reach Traefik's one file provider, beside the user's own files.
namespace lbo::proxy {

inline constexpr std::string_view kRoutesFolder = "/etc/lb-operator/routes";
inline constexpr std::string_view kRoutesFile = "routes.yaml";
/// Both in `kRoutesFolder`.
inline constexpr std::string_view kCertificateFile = "lb-operator-default.crt";
inline constexpr std::string_view kPrivateKeyFile = "lb-operator-default.key";

struct Mount {
  std::string path;
  /// With its name.
  boost::json::object volume;
  bool read_only = false;
};

/// Sets the file provider's options, and returns the mounts that they need. An error says why the user's file
/// provider cannot be joined, and leaves the options alone.
[[nodiscard]] std::expected<std::vector<Mount>, std::string> mount_routes(const api::LoadBalancer& balancer,
                                                                          TraefikOptions& options);

}  // namespace lbo::proxy
