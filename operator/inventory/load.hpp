#pragma once

#include <memory>
#include <string>

#include "operator/api/host_inventory.hpp"
#include "operator/inventory/key_reader.hpp"
#include "operator/nodes/source.hpp"

namespace lbo::inventory {

/// Fetches an inventory once, for commands that only read. A failure gives a frozen source.
http::Task<std::shared_ptr<nodes::Source>> load_source(kube::Client& client, std::string own_namespace,
                                                       std::shared_ptr<const api::HostInventory> inventory,
                                                       Overrides overrides);

}  // namespace lbo::inventory
