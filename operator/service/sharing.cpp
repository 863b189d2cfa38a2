#include "operator/service/sharing.hpp"

#include <algorithm>
#include <format>

namespace lbo::service {

std::optional<std::string> why_not_shared(const Sharing& one, const Sharing& other) {
  if (one.key.empty() || one.key != other.key) {
    return std::format("choose another address, or give both the same {}", kSharingAnnotation);
  }
  if (const auto both = std::ranges::find_first_of(one.ports, other.ports); both != one.ports.end()) {
    return std::format("both have the port {}/{}, so change one of them", both->number,
                       both->protocol.view());
  }
  // One node answers for both, and with `Local` it must have the pods of each.
  if ((one.local || other.local) && (one.selector.empty() || one.selector != other.selector)) {
    return "to share it, give both externalTrafficPolicy: Cluster, or the same selector";
  }
  return std::nullopt;
}

}  // namespace lbo::service
