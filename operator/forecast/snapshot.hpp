#pragma once

#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/forecast/simulation.hpp"
#include "operator/inventory/inventory_source.hpp"
#include "operator/inventory/key_reader.hpp"

namespace lbo::forecast {

/// The cluster read once and put on the operator's own board, for the commands that only look.
class Snapshot : public Simulation {
 public:
  Snapshot(Settings given, kube::Time time) : Simulation(given, time), settings(std::move(given)) {}

  /// Without a reading, the inventory keeps what it has.
  void put(const std::shared_ptr<const api::HostInventory>& inventory,
           const std::optional<inventory::Reading>& reading = std::nullopt);
  void put(const std::shared_ptr<const api::NodeProfile>& profile);
  void put(const std::shared_ptr<const api::LoadBalancer>& balancer);
  void remove(const kube::Resource& kind, const std::string& key);

  /// Reads the document of one of `inventories`. The error is that of `inventory::read_once`.
  http::Task<std::expected<void, std::string>> load(kube::Client& client, std::string name,
                                                    const inventory::Overrides& overrides);
  /// Reads them all. One that cannot be read keeps the labels that it has, with a warning.
  http::Task<void> load_all(kube::Client& client);

  /// Plays the operator's writes until none is left, and adds each node's to `edits`.
  void run(std::map<std::string, std::vector<nodes::Edit>>& edits);

  /// By kind in the order in which they apply, and then by key.
  [[nodiscard]] std::vector<const nodes::Source*> all_sources() const;

  /// Change these through the functions above.
  informer::Indexer<api::HostInventory> inventories;
  informer::Indexer<api::NodeProfile> profiles;
  std::map<std::string, std::shared_ptr<inventory::InventorySource>> inventory_sources;
  Settings settings;
  /// What makes the answer less certain, for people.
  std::vector<std::string> warnings;

 private:
  inventory::SelectorGuard guard_{nodes, profiles, balancers};
};

/// The stored objects and the nodes. No inventory's document is read yet.
http::Task<std::expected<std::unique_ptr<Snapshot>, std::string>> read_cluster(kube::Client& client,
                                                                               Settings settings);

}  // namespace lbo::forecast
