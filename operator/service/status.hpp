#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/service/service.hpp"

namespace lbo::service {

/// Which load balancer gave a Service which addresses. It is the start of the `AddressAssigned` message, and
/// tells an address that has fallen out of the ranges from one that was never ours.
struct Record {
  /// Empty for no record.
  std::string balancer;
  std::vector<Ip> addresses;

  static Record of(const Service& service);
  /// `LoadBalancer web/public gave 192.0.2.33 and 2001:db8::1`.
  [[nodiscard]] std::string to_string() const;
};

/// The reason of `Announced` for an address that no load balancer serves.
inline constexpr std::string_view kNotServed = "NotServed";

/// Our part of a Service's status. With no `assigned`, we have none.
struct Status {
  std::vector<Ip> addresses;
  std::optional<api::Verdict> assigned;
  std::optional<api::Verdict> announced;

  [[nodiscard]] bool is_stored_in(const Service& service) const;
  /// To apply to `status`. It fails if the Service has changed since.
  [[nodiscard]] std::string manifest_for(const Service& service, kube::Time now) const;
};

}  // namespace lbo::service
