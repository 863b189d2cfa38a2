#pragma once

#include <vector>

#include "operator/net/ip.hpp"

namespace lbo::addresses {

/// `--agent-enabled` and `--agent-allowed-ranges`.
struct Options {
  bool agent_enabled = false;
  std::vector<net::Cidr> allowed_ranges;
};

}  // namespace lbo::addresses
