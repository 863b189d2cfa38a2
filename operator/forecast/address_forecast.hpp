#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/forecast/simulation.hpp"

namespace lbo::forecast {

using Balancers = std::vector<std::shared_ptr<const api::LoadBalancer>>;

/// The difference in one load balancer's `status.accessIPs`.
struct AddressForecast {
  std::string balancer;
  std::vector<std::string> added;
  std::vector<std::string> removed;
};

/// Records the grants as the next statuses would, so that an address which one load balancer gives up is free
/// for another.
void settle_addresses(Simulation& simulation);

/// From the `stored` statuses to where the simulation ends, once each new address is held.
[[nodiscard]] std::vector<AddressForecast> forecast_addresses(const Balancers& stored,
                                                              const Simulation& simulation);

/// Stands in for flags that are not known: options under which each load balancer keeps what it was granted.
[[nodiscard]] addresses::Options options_shown_by(const Balancers& stored);
/// Whether the operator's flags decide what comes of the new spec. `stored` is null for a new object.
[[nodiscard]] bool asks_for_new_addresses(const api::LoadBalancer* stored, const api::LoadBalancer& wanted);

}  // namespace lbo::forecast
