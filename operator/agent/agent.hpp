#pragma once

#include <vector>

#include "operator/agent/options.hpp"
#include "operator/net/ip.hpp"
#include "operator/runtime/manager.hpp"

namespace lbo::agent {

/// Holds floating addresses on this node until a signal, and returns the exit code.
int run(runtime::Manager& manager, const Options& options, const std::vector<net::Cidr>& allowed_ranges);

}  // namespace lbo::agent
