#include "operator/cli/controllers.hpp"

#include "operator/api/text.hpp"
#include "operator/bgp/neighbor_controller.hpp"
#include "operator/ingress/ingress_controller.hpp"
#include "operator/inventory/inventory_controller.hpp"
#include "operator/loadbalancer/load_balancer_controller.hpp"
#include "operator/profile/profile_controller.hpp"
#include "operator/service/service_controller.hpp"

namespace lbo::cli {
namespace {

class Controllers {
 public:
  Controllers(runtime::Environment& environment, const Options& options)
      : nodes_(environment),
        inventories_(environment, nodes_),
        profiles_(environment, nodes_),
        balancers_(environment, nodes_, options.proxy, options.floating),
        services_(environment, balancers_.addresses()),
        ingresses_(environment, options.proxy.allowed_namespaces),
        neighbors_(environment, options.floating.agent_enabled) {}

  /// The last leader may have marked nodes for an object that our watch has not brought yet, and we would
  /// release them. Nodes need no such list: a patch from a stale one fails.
  void relist() {
    inventories_.relist();
    profiles_.relist();
    balancers_.relist();
  }

  http::Task<void> start() {
    co_await inventories_.start();
    profiles_.start();
    services_.start();
    balancers_.start();
    nodes_.start();
    log::info({.reason = "Started"}, "watching " + api::counted(nodes_.informer().size(), "node"));
  }

 private:
  nodes::NodeController nodes_;
  inventory::InventoryController inventories_;
  profile::ProfileController profiles_;
  loadbalancer::LoadBalancerController balancers_;
  service::ServiceController services_;
  ingress::IngressController ingresses_;
  bgp::NeighborController neighbors_;
};

}  // namespace

int run_controllers(runtime::Manager& manager, const Options& options) {
  Controllers controllers(manager.environment(), options);
  manager.on_elected([&] { controllers.relist(); });
  manager.on_start([&] { return controllers.start(); });
  return manager.run();
}

}  // namespace lbo::cli
