#pragma once

#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "informer/kube/client.hpp"
#include "operator/cli/options.hpp"
#include "operator/floating/grant.hpp"
#include "operator/inventory/inventory_source.hpp"
#include "operator/inventory/key_reader.hpp"
#include "operator/loadbalancer/simulation.hpp"

namespace lbo::cli {

/// The cluster read once and put on the operator's own board, for the commands that only look.
class Snapshot : public loadbalancer::Simulation {
 public:
  /// `options` outlives it.
  Snapshot(const Options& options, kube::Time time) : Simulation(options.proxy, time), options_(options) {
    floating_options = options.floating;
  }

  /// Without a reading, the inventory keeps what it has.
  void put(const std::shared_ptr<const api::HostInventory>& inventory,
           const std::optional<inventory::Reading>& reading = std::nullopt);
  void put(const std::shared_ptr<const api::NodeProfile>& profile);
  void put(const std::shared_ptr<const api::LoadBalancer>& balancer);
  void remove(const kube::Resource& kind, const std::string& key);

  /// Reads the document of one of `inventories`. The error is that of `inventory::read_once`.
  http::Task<std::expected<void, std::string>> load(kube::Client& client, std::string name,
                                                    const inventory::Overrides& overrides);

  /// Plays the operator's writes until none is left, and adds each node's to `edits`.
  void run(std::map<std::string, std::vector<nodes::Edit>>& edits);

  [[nodiscard]] floating::Cluster floating_cluster() const {
    return {options_.floating, options_.proxy.allowed_namespaces, balancers, nodes};
  }

  /// By kind in the order in which they apply, and then by key.
  [[nodiscard]] std::vector<const nodes::Source*> all_sources() const;

  /// Change these through the functions above.
  informer::Indexer<api::HostInventory> inventories;
  informer::Indexer<api::NodeProfile> profiles;
  std::map<std::string, std::shared_ptr<inventory::InventorySource>> inventory_sources;

 private:
  const Options& options_;
  inventory::SelectorGuard guard_{nodes, profiles, balancers};
};

/// The stored objects and the nodes. No inventory's document is read yet.
http::Task<std::expected<std::unique_ptr<Snapshot>, std::string>> read_cluster(kube::Client& client,
                                                                               const Options& options);

/// `read_cluster`, with every document that can be read, and settled.
http::Task<std::expected<std::unique_ptr<Snapshot>, std::string>> take_snapshot(kube::Client& client,
                                                                                const Options& options);

/// Says on standard error that the answer is incomplete for a node whose ledger cannot be read.
void warn_if_unreadable(const api::Node& node);

/// For `-o json`: always with a value, unlike the API's form.
[[nodiscard]] boost::json::object taint_json(const api::Taint& taint);

}  // namespace lbo::cli
