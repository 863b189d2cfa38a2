#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "informer/http/signal.hpp"
#include "informer/informer.hpp"
#include "operator/api/names.hpp"

namespace lbo::runtime {

class Metrics;

/// Owns every informer, and speaks for them in the log, the metrics and the readiness probe.
class Caches {
 public:
  Caches(const http::Executor& executor, kube::Client& client, Metrics& metrics,
         informer::WatchTiming timing);

  /// Before `start`. The name is the informer's label in the metrics.
  template <class T>
  informer::Informer<T>& add(std::string name, informer::Collection collection) {
    auto made = std::make_unique<informer::Informer<T>>(client_, std::move(collection), timing_);
    informer::Informer<T>& typed = *made;
    entries_.push_back({std::move(name), std::move(made)});
    return typed;
  }

  void start();
  /// Waits until every cache is complete.
  http::Task<void> synced();
  /// Why the caches cannot be relied on, if so.
  [[nodiscard]] std::optional<std::string> problem() const;

 private:
  struct Entry {
    std::string name;
    std::unique_ptr<informer::Reflector> reflector;
    bool failing = false;
  };
  void report(Entry& entry);
  void export_metrics(const Entry& entry);

  http::Executor executor_;
  kube::Client& client_;
  Metrics& metrics_;
  informer::WatchTiming timing_;
  http::Signal changed_;
  std::list<Entry> entries_;
};

}  // namespace lbo::runtime
