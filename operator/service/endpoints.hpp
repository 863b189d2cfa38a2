#pragma once

#include <string>
#include <vector>

#include "informer/indexer.hpp"
#include "informer/kube/resource.hpp"
#include "informer/kube/symbol.hpp"
#include "informer/object.hpp"
#include "operator/addresses/cluster.hpp"

namespace lbo::service {

inline constexpr kube::Resource kEndpointSlices{"discovery.k8s.io/v1", "endpointslices", "EndpointSlice",
                                                true};
inline constexpr std::string_view kServiceNameLabel = "kubernetes.io/service-name";

/// The nodes of a slice's endpoints, and nothing else of them.
struct EndpointSlice : informer::Object {
  /// The key of its Service.
  kube::Symbol service;
  bool v6 = false;
  std::vector<kube::Symbol> ready;
  /// Those that still serve.
  std::vector<kube::Symbol> terminating;

  static EndpointSlice decode(kube::JsonValue json);
};

/// The index of slices by their Service's key, which `add_endpoints` needs.
inline constexpr const char* kByService = "service";
[[nodiscard]] std::vector<std::string> service_of(const EndpointSlice& slice);

/// Adds the nodes that have endpoints of the Service in that family.
void add_endpoints(const informer::Indexer<EndpointSlice>& slices, const std::string& service, bool v6,
                   addresses::LocalEndpoints& endpoints);

}  // namespace lbo::service
