#pragma once

#include "operator/runtime/environment.hpp"
#include "operator/runtime/metrics.hpp"
#include "operator/service/choice.hpp"
#include "operator/service/status.hpp"

namespace lbo::service {

/// Events and log lines for a status that has been written over that of `before`.
void report_write(runtime::Environment& environment, const Service& before, const Status& status);

/// The gauges of the load balancers that serve Services.
class Gauges {
 public:
  explicit Gauges(runtime::Metrics& metrics) : metrics_(metrics) {}

  void refresh(const std::vector<Provider>& providers, const addresses::Cluster& cluster);

 private:
  runtime::Metrics& metrics_;
  std::vector<std::pair<runtime::Metrics::Name, runtime::MetricLabels>> exported_;
};

}  // namespace lbo::service
