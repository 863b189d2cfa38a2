#include "operator/runtime/metrics.hpp"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace lbo::runtime {
namespace {

/// The registry hands back the family that it has by that name, if any.
template <class Builder>
auto& family_of(Builder builder, const Metrics::Name& name, prometheus::Registry& registry) {
  return builder.Name(std::string(name.name)).Help(std::string(name.help)).Register(registry);
}

}  // namespace

Metrics::Metrics() : registry_(std::make_unique<prometheus::Registry>()) {}
Metrics::~Metrics() = default;

prometheus::Counter& Metrics::counter(const Name& name, const MetricLabels& labels) {
  return family_of(prometheus::BuildCounter(), name, *registry_).Add(labels);
}

prometheus::Gauge& Metrics::gauge(const Name& name, const MetricLabels& labels) {
  return family_of(prometheus::BuildGauge(), name, *registry_).Add(labels);
}

prometheus::Histogram& Metrics::histogram(const Name& name, const MetricLabels& labels,
                                          const std::vector<double>& buckets) {
  static const std::vector<double> usual{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                         0.5,   1,      2.5,   5,    10,    30,   60};
  return family_of(prometheus::BuildHistogram(), name, *registry_)
      .Add(labels, buckets.empty() ? usual : buckets);
}

void Metrics::remove_gauge(const Name& name, const MetricLabels& labels) {
  auto& family = family_of(prometheus::BuildGauge(), name, *registry_);
  family.Remove(&family.Add(labels));
}

std::string Metrics::scrape() {
  for (const auto& refresh : refreshers_) refresh();
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

void advance_to(prometheus::Counter& counter, double total) {
  counter.Increment(total - counter.Value());
}

}  // namespace lbo::runtime
