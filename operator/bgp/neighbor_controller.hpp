#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "operator/addresses/agents.hpp"
#include "operator/bgp/orders_writer.hpp"
#include "operator/nodes/status_writer.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::bgp {

/// Tells the agents whom to peer with, and puts their sessions in each BGPNeighbor's status and in metrics.
class NeighborController {
 public:
  NeighborController(runtime::Environment& environment, bool agent_enabled);

 private:
  void watch_agents();
  void enqueue_all();
  http::Task<runtime::Outcome> reconcile(std::string name);
  /// Returns how soon the passwords are to be read again.
  http::Task<kube::Result<std::optional<http::Duration>>> write_orders();
  [[nodiscard]] const addresses::NodeReport* live_report(const std::string& node) const;
  [[nodiscard]] std::optional<api::Verdict> fault_of(const Neighbor& neighbor) const;
  void export_metrics(const std::string& neighbor, const Sessions& sessions);

  runtime::Environment& environment_;
  runtime::OptionalInformer<Neighbor> neighbors_;
  informer::Informer<api::Node>& nodes_;
  addresses::Agents agents_;
  /// These two are absent with the agent off.
  informer::Informer<addresses::StoredOrders>* orders_ = nullptr;
  std::optional<OrdersWriter> writer_;
  Plan plan_;
  /// The nodes that have series, by neighbor.
  std::map<std::string, std::set<std::string>> exported_;
  nodes::StatusWriter statuses_;
  runtime::Controller controller_;
};

}  // namespace lbo::bgp
