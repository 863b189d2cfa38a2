#pragma once

#include <string>

#include "operator/nodes/patch_summary.hpp"
#include "operator/runtime/environment.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::nodes {

/// Tells people what was done to nodes: a log line for each patch, Events and metrics.
class PatchReporter {
 public:
  explicit PatchReporter(runtime::Environment& environment);

  /// `took` counts from when the need for the patch became known.
  void patched(const api::Node& node, const PatchSummary& summary, http::Duration took);
  void not_patched(const api::Node& node, const PatchSummary& summary, const kube::Error& error);

  void contested(const api::Node& node, const Contest& contest);

  /// Notes which sources gained or lost the node.
  void note_activity(const Board& board, const api::Node& before, const api::Node& after, const Plan& plan);
  /// Once the source has no write outstanding, one Event for all the nodes noted: one for each would double
  /// the writes of a large change.
  void announce_activity(const Board& board, const std::string& id);
  void forget_source(const std::string& id) { activity_.erase(id); }

  /// Once for a node, until `forget`.
  void unreadable_ledger(const api::Node& node, const std::string& why);
  void forget(const std::string& node) { unreadable_.erase(node); }

 private:
  struct Activity {
    NodeNames marked;
    NodeNames released;
  };

  runtime::EventRecorder& events_;
  prometheus::Counter& successes_;
  prometheus::Counter& conflicts_;
  prometheus::Counter& errors_;
  prometheus::Counter& drift_repairs_;
  prometheus::Histogram& latency_;
  informer::KeySet unreadable_;
  std::map<std::string, Activity> activity_;
};

}  // namespace lbo::nodes
