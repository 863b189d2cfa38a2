#pragma once

#include <expected>
#include <string>

#include "informer/http/client.hpp"

namespace informer::kube {

/// Where the API server is and how to authenticate to it.
struct Config {
  /// Its URL may have a path, which then prefixes every request.
  http::Endpoint endpoint;
  /// The context's or the service account's namespace, else `default`.
  std::string default_namespace = "default";
};

struct ConfigFlags {
  std::string kubeconfig;
  std::string context;
  /// Replaces the server's address.
  std::string master;
};

/// Tries `--kubeconfig`, `$KUBECONFIG`, the pod's service account, then `~/.kube/config`.
/// The error is one line that names the file, the field and the remedy.
[[nodiscard]] std::expected<Config, std::string> load_config(const ConfigFlags& flags);

}  // namespace informer::kube
