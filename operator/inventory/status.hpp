#pragma once

#include <optional>

#include "operator/api/host_inventory.hpp"
#include "operator/nodes/status_reporter.hpp"

namespace lbo::inventory {

/// Nothing while the first fetch is under way, so that a restart leaves the stored status alone.
[[nodiscard]] std::optional<nodes::Status> describe(const api::HostInventory& inventory,
                                                    const nodes::Board& board);

}  // namespace lbo::inventory
