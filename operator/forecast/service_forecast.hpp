#pragma once

#include <map>
#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/forecast/change.hpp"
#include "operator/forecast/simulation.hpp"
#include "operator/service/directory.hpp"

namespace lbo::forecast {

/// The difference in one Service's addresses.
struct ServiceForecast {
  std::string service;
  /// May be empty.
  std::string balancer;
  std::vector<std::string> added;
  std::vector<std::string> removed;
  /// These stay in its status, and begin or cease to be served.
  std::vector<std::string> served;
  std::vector<std::string> unserved;
};

/// Plays the Services' controller beside a simulation.
class ServicePlanner {
 public:
  explicit ServicePlanner(Simulation& simulation);

  /// Reads the Services, if a load balancer has or would have a floating address. The arguments outlive the
  /// task.
  http::Task<kube::Result<void>> list(kube::Client& client, const std::vector<Change>& changes);
  /// For a change to a Service.
  void apply(const Change& change);
  /// Gives each Service the status that the operator would.
  void settle();

  [[nodiscard]] std::vector<ServiceForecast> forecasts() const;
  /// The Services that would be refused an address, and are not today.
  [[nodiscard]] std::map<std::string, api::Verdict> refusals() const;

 private:
  void put(service::Service service);

  Simulation& simulation_;
  bool listed_ = false;
  informer::Indexer<service::Service> stored_;
  informer::Indexer<service::Service> services_;
  informer::Indexer<service::Namespace> namespaces_;
  /// Empty, since endpoints decide only which member holds an address.
  informer::Indexer<service::EndpointSlice> slices_;
  service::Directory directory_;
};

}  // namespace lbo::forecast
