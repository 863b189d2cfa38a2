#pragma once

#include <string>

#include "operator/addresses/options.hpp"
#include "operator/proxy/options.hpp"

namespace lbo::forecast {

/// The operator's flags, as far as a forecast depends on them.
struct Settings {
  proxy::ProxyOptions proxy;
  addresses::Options addresses;
  std::string own_namespace;
  /// Each is false if the value above is only a default.
  bool knows_namespace = true;
  bool knows_addresses = true;
  bool knows_allowed_namespaces = true;
};

}  // namespace lbo::forecast
