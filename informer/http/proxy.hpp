#pragma once

#include <string>
#include <string_view>

namespace informer::http {

struct ProxySettings {
  std::string http_proxy;
  std::string https_proxy;
  std::string no_proxy;

  /// From `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, or their lower-case twins.
  static ProxySettings from_environment();
};

/// The proxy to reach `url` through, by Go's rules, or empty for none.
[[nodiscard]] std::string proxy_for(std::string_view url, const ProxySettings& settings);

}  // namespace informer::http
