#include "operator/inventory/load.hpp"

#include "operator/inventory/inventory_source.hpp"
#include "operator/inventory/loader.hpp"

namespace lbo::inventory {

http::Task<std::shared_ptr<nodes::Source>> load_source(kube::Client& client, std::string own_namespace,
                                                       std::shared_ptr<const api::HostInventory> inventory,
                                                       Overrides overrides) {
  std::optional<Reading> reading;
  if (!inventory->invalid) {
    Loader loader(KeyReader(client, std::move(own_namespace), std::move(overrides)), inventory);
    reading = co_await loader.load();
  }
  co_return std::make_shared<InventorySource>(*inventory, reading);
}

}  // namespace lbo::inventory
