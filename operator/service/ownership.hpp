#pragma once

#include <optional>
#include <string>

#include "operator/service/assignment.hpp"

namespace lbo::service {

/// Another owner of an address.
struct Rival {
  enum class Kind {
    /// A load balancer's `vips`, or a Service of ours that comes first. The address must be given up.
    Ours,
    /// A node, or a subnet's own address. The address must not be announced.
    Host,
    /// Another controller's Service.
    Foreign,
  };

  Kind kind;
  /// The end of a sentence that begins with the address, with the remedy.
  std::string why;
};

/// Who stands in the way of the Service having the address from that load balancer.
[[nodiscard]] std::optional<Rival> rival_for(const Ip& address, const Service& service,
                                             const std::string& balancer, const Facts& facts);

}  // namespace lbo::service
