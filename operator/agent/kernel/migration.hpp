#pragma once

#include "operator/agent/kernel/nftables.hpp"

namespace lbo::agent {

/// Removes what an agent of release 0.1 leaves on a node: for each address, a `local` route of protocol 112
/// and the tables `lb-operator-ADDRESS`.
void remove_local_routes(nft::Ruleset& ruleset);

}  // namespace lbo::agent
