#include "operator/forecast/snapshot.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "informer/pager.hpp"
#include "operator/forecast/address_forecast.hpp"
#include "operator/inventory/load.hpp"
#include "operator/profile/profile_source.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::forecast {
namespace {

template <class T>
http::Task<kube::Result<void>> put_stored(kube::Client& client, kube::Resource kind, Snapshot& snapshot) {
  const auto listed = co_await informer::list_all<T>(client, {.target = {kind}});
  // With no CRD there is no such object, and a plan is wanted most before the first install.
  if (!listed && !listed.error().not_found()) co_return std::unexpected(listed.error());
  for (const auto& object : listed.value_or(std::vector<std::shared_ptr<const T>>())) {
    if (!object->deleting) snapshot.put(object);
  }
  co_return kube::Result<void>();
}

}  // namespace

void Snapshot::put(const std::shared_ptr<const api::HostInventory>& inventory,
                   const std::optional<inventory::Reading>& reading) {
  inventories.put(inventory);
  auto& source = inventory_sources[inventory->name];
  source = std::make_shared<inventory::InventorySource>(*inventory, reading, guard_, source.get());
  board.put(source);
}

void Snapshot::put(const std::shared_ptr<const api::NodeProfile>& profile) {
  profiles.put(profile);
  board.put(std::make_shared<profile::ProfileSource>(*profile));
}

void Snapshot::put(const std::shared_ptr<const api::LoadBalancer>& balancer) {
  put_balancer(balancer);
}

void Snapshot::remove(const kube::Resource& kind, const std::string& key) {
  if (kind == api::kLoadBalancers) return delete_balancer(key);
  if (kind == api::kNodeProfiles) {
    profiles.erase(key);
  } else {
    inventories.erase(key);
    inventory_sources.erase(key);
  }
  board.drop(nodes::source_id(kind, key));
}

http::Task<std::expected<void, std::string>> Snapshot::load(kube::Client& client, std::string name,
                                                            const inventory::Overrides& overrides) {
  const auto object = inventories.find(name);
  if (object->invalid) co_return std::expected<void, std::string>();
  const auto reading = co_await inventory::read_once(client, settings.own_namespace, object, overrides);
  if ((!reading || !*reading) && !settings.knows_namespace) {
    warnings.push_back(
        std::format("HostInventory {} was read with {} as the operator's namespace; if it runs in another, "
                    "pass --namespace",
                    name, settings.own_namespace));
  }
  if (!reading) co_return std::unexpected(reading.error());
  put(object, *reading);
  co_return std::expected<void, std::string>();
}

http::Task<void> Snapshot::load_all(kube::Client& client) {
  const inventory::Overrides none;
  const std::vector<std::string> names(std::from_range, std::views::keys(inventory_sources));
  for (const std::string& name : names) {
    const auto loaded = co_await load(client, name, none);
    if (!loaded)
      warnings.push_back(loaded.error() + ". The inventory is taken to keep the labels that it has");
  }
}

void Snapshot::run(std::map<std::string, std::vector<nodes::Edit>>& edits) {
  do {
    for (const auto& [name, plan] : converge()) edits[name].append_range(plan.edits);
    for (auto& source : std::views::values(inventory_sources)) {
      if (auto successor = source->rechecked()) board.put(source = std::move(successor));
    }
  } while (board.has_changes());
}

std::vector<const nodes::Source*> Snapshot::all_sources() const {
  std::vector<const nodes::Source*> all;
  const auto add = [&](const kube::Resource& kind, const auto& stored) {
    for (const auto& object : stored.all()) all.push_back(board.find(nodes::source_id(kind, object->key())));
  };
  add(api::kHostInventories, inventories);
  add(api::kNodeProfiles, profiles);
  add(api::kLoadBalancers, balancers);
  return all;
}

http::Task<std::expected<std::unique_ptr<Snapshot>, std::string>> read_cluster(kube::Client& client,
                                                                               Settings settings) {
  const auto listed = co_await informer::list_all<api::Node>(
      client, {.target = {api::kNodes}, .page_size = api::kNodePageSize});
  if (!listed) co_return std::unexpected(listed.error().message);
  auto snapshot = std::make_unique<Snapshot>(std::move(settings), std::chrono::system_clock::now());
  for (const auto& node : *listed) snapshot->put_node(node);

  kube::Result<void> stored =
      co_await put_stored<api::HostInventory>(client, api::kHostInventories, *snapshot);
  if (stored) stored = co_await put_stored<api::NodeProfile>(client, api::kNodeProfiles, *snapshot);
  if (stored) stored = co_await put_stored<api::LoadBalancer>(client, api::kLoadBalancers, *snapshot);
  if (!stored) co_return std::unexpected(stored.error().message);
  if (!snapshot->settings.knows_addresses) {
    snapshot->address_cluster.options = options_shown_by({std::from_range, snapshot->balancers.all()});
    snapshot->address_cluster.index();
  }

  if (std::ranges::any_of(snapshot->balancers.all(),
                          [](const auto& balancer) { return balancer->proxy.has_value(); })) {
    const auto pods = co_await informer::list_all<pods::Pod>(
        client, {.target = {api::kPods}, .query = {.label_selector = proxy::our_label_selector()}});
    if (pods) {
      for (const pods::PodPtr& pod : *pods) snapshot->pods.put(pod);
      snapshot->knows_pods = true;
    } else {
      snapshot->warnings.push_back(pods.error().message +
                                   ". Members are taken to serve as their status has it");
    }
  }
  co_return snapshot;
}

}  // namespace lbo::forecast
