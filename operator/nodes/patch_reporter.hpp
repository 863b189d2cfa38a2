#pragma once

#include <string>

#include "operator/nodes/narrative.hpp"
#include "operator/runtime/environment.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::nodes {

/// Tells people what was done to nodes: a log line for each patch, Events and metrics.
class PatchReporter {
 public:
  explicit PatchReporter(runtime::Environment& environment);

  /// `since` is when the need for the patch became known.
  void patched(const api::Node& node, const Narrative& narrative,
               std::chrono::steady_clock::time_point since);
  void not_patched(const api::Node& node, const Narrative& narrative, const kube::Error& error);

  /// Once for a node, until `forget`.
  void unreadable_ledger(const api::Node& node, const std::string& why);
  void forget(const std::string& node) { unreadable_.erase(node); }

 private:
  runtime::EventRecorder& events_;
  prometheus::Counter& successes_;
  prometheus::Counter& conflicts_;
  prometheus::Counter& errors_;
  prometheus::Counter& drift_repairs_;
  prometheus::Histogram& latency_;
  informer::KeySet unreadable_;
};

}  // namespace lbo::nodes
