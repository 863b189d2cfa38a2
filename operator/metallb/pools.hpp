#pragma once

#include <string>
#include <vector>

#include "operator/metallb/objects.hpp"
#include "operator/net/ip.hpp"

namespace lbo::metallb {

/// Adds a LoadBalancer in `ns` for each IPAddressPool, with what its advertisements say. Returns all the
/// ranges.
std::vector<net::Range> translate_pools(const Objects& objects, const std::string& ns,
                                        Translation& translation);

}  // namespace lbo::metallb
