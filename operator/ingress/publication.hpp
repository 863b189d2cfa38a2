#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "operator/api/load_balancer.hpp"
#include "operator/ingress/ingress.hpp"

namespace lbo::ingress {

/// What a load balancer wants in the status of the Ingresses of its class.
struct Publication {
  enum class Scope : std::uint8_t {
    All,
    /// The spec cannot be read, so only what is already published follows the addresses.
    Published,
    /// Traefik or another operator publishes. Nothing is written, and nothing is withdrawn.
    None,
  };

  Scope scope = Scope::All;
  /// In the form of `Ingress::addresses`.
  kube::Symbol addresses;
  /// Those that the proxy watches; empty for all.
  std::vector<std::string> namespaces;
  /// The key of the canary Ingress. It gets no address, which external-dns would make a record of.
  std::string canary;

  friend bool operator==(const Publication&, const Publication&) = default;
};

/// Nothing if the load balancer does not serve its class.
[[nodiscard]] std::optional<Publication> publication_of(const api::LoadBalancer& balancer,
                                                        const api::AllowedNamespaces& allowed);

/// The addresses to write, which are empty for a withdrawal, or nothing if the status is to stay as it is.
/// `publication` is that of the Ingress's class, or null.
[[nodiscard]] std::optional<kube::Symbol> addresses_to_write(const Ingress& ingress,
                                                             const Publication* publication);

/// A merge patch for the status. It lands only on this version, since the class may have changed since.
[[nodiscard]] std::string status_patch(const Ingress& ingress, std::string_view addresses);

}  // namespace lbo::ingress
