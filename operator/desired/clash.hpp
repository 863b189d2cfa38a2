#pragma once

#include <set>
#include <string>

#include <boost/json/object.hpp>

#include "informer/kube/error.hpp"

/// A hand edit can put a field of its own where ours was: another number on a named port, another kind of
/// probe. An apply adds ours back beside it, and the server refuses the pair. Only a patch can remove it.
namespace lbo::desired {

/// Paths without indexes, such as `spec.ports`.
using Places = std::set<std::string>;

/// The lists and objects in which an apply has clashed. Empty if it failed for any other reason too.
[[nodiscard]] Places clashing_places(const informer::kube::Error& error);

/// A merge patch that gives `live` the manifest's content at those places, and changes nothing else.
[[nodiscard]] boost::json::object clash_patch(boost::json::object live, const boost::json::object& manifest,
                                              const Places& places);

}  // namespace lbo::desired
