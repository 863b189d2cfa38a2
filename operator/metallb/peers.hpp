#pragma once

#include "operator/metallb/objects.hpp"

namespace lbo::metallb {

/// Adds a BGPNeighbor for each BGPPeer. A password is never copied: a note says which Secret to make in `ns`.
void translate_peers(const Objects& objects, const std::string& ns, Translation& translation);

}  // namespace lbo::metallb
