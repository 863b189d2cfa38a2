#pragma once

#include <map>
#include <memory>
#include <string>

#include "informer/http/signal.hpp"
#include "informer/informer.hpp"
#include "operator/api/host_inventory.hpp"
#include "operator/inventory/selector_guard.hpp"
#include "operator/nodes/status_controller.hpp"

namespace lbo::inventory {

class InventorySource;

/// Keeps a source on the board for each HostInventory. Each has a coroutine of its own that follows its
/// document, so a slow one delays no other.
class InventoryController {
 public:
  InventoryController(runtime::Environment& environment, nodes::NodeController& nodes);
  ~InventoryController();

  /// Puts every inventory on the board at once, frozen until it is fetched, and waits a moment for the first
  /// fetches. Call it before `NodeController::start`.
  http::Task<void> start();
  void relist();

 private:
  struct ConfigMapStub;
  struct Poller;

  void note_config_map(const std::string& name);
  void open(const api::HostInventory& inventory);
  void close(const std::string& name);
  http::Task<void> follow(std::shared_ptr<Poller> poller);
  http::Task<void> refresh(Poller& poller);
  void note_selection_change();
  http::Task<void> recheck_guarded();

  runtime::Environment& environment_;
  nodes::NodeController& nodes_;
  informer::Informer<api::HostInventory>& inventories_;
  informer::Informer<ConfigMapStub>& config_maps_;
  informer::Informer<api::NodeProfile>& profiles_;
  informer::Informer<api::LoadBalancer>& balancers_;
  SelectorGuard guard_;
  /// The inventories on the board, by name.
  std::map<std::string, std::shared_ptr<InventorySource>> sources_;
  nodes::StatusController<api::HostInventory> statuses_;
  http::Signal fetched_;
  bool recheck_due_ = false;
  std::map<std::string, std::shared_ptr<Poller>> pollers_;
};

}  // namespace lbo::inventory
