#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

namespace prometheus {
class Registry;
}

namespace lbo::runtime {

using MetricLabels = std::map<std::string, std::string>;

[[nodiscard]] inline double to_seconds(std::chrono::duration<double> duration) {
  return duration.count();
}

/// Finds or makes series. A reference stays valid until its series is removed.
class Metrics {
 public:
  struct Name {
    std::string_view name;
    std::string_view help;
  };

  Metrics();
  ~Metrics();

  prometheus::Counter& counter(const Name& name, const MetricLabels& labels = {});
  prometheus::Gauge& gauge(const Name& name, const MetricLabels& labels = {});
  /// With no `buckets`, from 1 ms to 60 s.
  prometheus::Histogram& histogram(const Name& name, const MetricLabels& labels = {},
                                   const std::vector<double>& buckets = {});
  void remove_gauge(const Name& name, const MetricLabels& labels);

  /// For values that are cheaper to read when asked for than to keep up to date.
  void before_scrape(std::function<void()> refresh) { refreshers_.push_back(std::move(refresh)); }
  /// In Prometheus's text format.
  [[nodiscard]] std::string scrape();

 private:
  std::unique_ptr<prometheus::Registry> registry_;
  std::vector<std::function<void()>> refreshers_;
};

/// Raises a counter to a total that is kept elsewhere.
void advance_to(prometheus::Counter& counter, double total);

}  // namespace lbo::runtime
