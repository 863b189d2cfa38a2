#pragma once

#include <expected>
#include <string>
#include <vector>

#include "operator/forecast/change.hpp"
#include "operator/forecast/evictions.hpp"
#include "operator/forecast/object_forecast.hpp"
#include "operator/forecast/service_forecast.hpp"
#include "operator/forecast/snapshot.hpp"

namespace lbo::forecast {

struct NodeForecast {
  std::string name;
  /// From the node as it is to the node as it ends up: one edit at most for each mark.
  std::vector<nodes::Edit> edits;
  std::vector<Eviction> evictions;
};

/// A node that is no longer asked for, and that no successor is ready to relieve.
struct LeavingNode {
  std::string balancer;
  std::string node;
};

/// A source that would be frozen, or that would be refused its proxy or an address.
struct FrozenSource {
  std::string source;
  api::Verdict why;
};

struct SkippedEntries {
  std::string source;
  inventory::document::Problems problems;
};

/// What the operator would do.
struct Forecast {
  std::vector<NodeForecast> nodes;
  std::vector<ObjectForecast> objects;
  std::vector<AddressForecast> addresses;
  std::vector<ServiceForecast> services;
  std::vector<FrozenSource> frozen;
  std::vector<SkippedEntries> skipped;
  std::vector<LeavingNode> leaving;

  [[nodiscard]] bool has_changes() const {
    return !nodes.empty() || !objects.empty() || !addresses.empty() || !services.empty() || !leaving.empty();
  }
  /// Skipped entries do not count: an inventory may have some for good.
  [[nodiscard]] bool differs() const { return has_changes() || !frozen.empty(); }
};

/// Plays the changes on the snapshot, and only reads from the server. The arguments outlive the task.
http::Task<std::expected<Forecast, std::string>> play(kube::Client& client,
                                                      const std::vector<Change>& changes, Snapshot& snapshot);

}  // namespace lbo::forecast
