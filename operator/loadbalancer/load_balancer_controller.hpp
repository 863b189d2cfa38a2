#pragma once

#include <memory>
#include <string>

#include "operator/addresses/addresses.hpp"
#include "operator/loadbalancer/assignments.hpp"
#include "operator/loadbalancer/reporter.hpp"
#include "operator/nodes/node_controller.hpp"
#include "operator/nodes/status_writer.hpp"
#include "operator/pods/sweeper.hpp"
#include "operator/proxy/proxies.hpp"

namespace lbo::loadbalancer {

/// The one reconciler of a LoadBalancer. A pass steps its nodes, syncs its proxy, and writes its status once.
class LoadBalancerController {
 public:
  LoadBalancerController(runtime::Environment& environment, nodes::NodeController& nodes,
                         const proxy::ProxyOptions& options, addresses::Options floating);

  /// Before `NodeController::start`.
  void start();
  [[nodiscard]] addresses::Addresses& addresses() { return addresses_; }
  void relist() { balancers_.relist(); }

 private:
  using BalancerPtr = std::shared_ptr<const api::LoadBalancer>;

  void start_from_stored_state();
  void enqueue(const std::string& key);
  void balancer_changed(const informer::Change<api::LoadBalancer>& change);
  void node_changed(const informer::Change<api::Node>& change);
  void pod_changed(const informer::Change<pods::Pod>& change);
  void put_source(const api::LoadBalancer& balancer);

  http::Task<runtime::Outcome> reconcile(std::string key);
  http::Task<runtime::Outcome> remove(std::string key);
  /// Waits for the board, and returns the object unless it is gone or has another spec than `begun` by then.
  http::Task<BalancerPtr> still_current(BalancerPtr begun);
  http::Task<kube::Result<void>> step_nodes(BalancerPtr balancer);
  http::Task<kube::Result<proxy::Health>> read_from_server(BalancerPtr balancer, nodes::NodeNames names);
  http::Task<runtime::Outcome> write_status(BalancerPtr begun);
  [[nodiscard]] Health health_of(const api::LoadBalancer& balancer, proxy::Health proxy) const;

  runtime::Environment& environment_;
  nodes::NodeController& nodes_;
  informer::Informer<api::LoadBalancer>& balancers_;
  proxy::Proxies proxies_;
  addresses::Addresses addresses_;
  pods::Sweeper sweeper_;
  Assignments assignments_;
  nodes::StatusWriter statuses_;
  Reporter reporter_;
  runtime::Controller controller_;
  bool started_ = false;
  /// Keys that came in before the start, which wait so that older load balancers choose their nodes first.
  informer::KeySet early_;
};

}  // namespace lbo::loadbalancer
