#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/addresses/cluster.hpp"
#include "operator/service/namespace.hpp"
#include "operator/service/service.hpp"

namespace lbo::service {

/// A load balancer as Services see it.
struct Provider {
  std::string key;
  std::string name;
  std::string load_balancer_class;
  /// Absent while it is frozen, and if it serves no Services.
  std::optional<api::ServicePool> pool;
  /// The pool's addresses, as far as they are allowed.
  std::vector<net::Range> ranges;
  bool frozen = false;

  [[nodiscard]] bool has(const Ip& address) const;
};

/// In the order in which they give out addresses: those with a selector first, and then the oldest.
[[nodiscard]] std::vector<Provider> providers_in(const addresses::Cluster& cluster);

/// Which load balancers may serve a Service.
struct Choice {
  /// If not, the Service is another controller's, or nobody's.
  bool is_ours = false;
  /// It names its load balancer, by its class or an annotation.
  bool is_named = false;
  /// They point into the providers, in their order.
  std::vector<const Provider*> admitting;
  /// Why there is none.
  api::Verdict refusal;
};

/// For a Service of type LoadBalancer.
[[nodiscard]] Choice choose(const Service& service, const std::vector<Provider>& providers,
                            const informer::Indexer<Namespace>& namespaces);

/// Why the provider does not serve the Service, whatever that names.
[[nodiscard]] std::optional<api::Verdict> refusal_by(const Provider& provider, const Service& service,
                                                     const informer::Indexer<Namespace>& namespaces);

}  // namespace lbo::service
