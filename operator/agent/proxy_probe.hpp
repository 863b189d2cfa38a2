#pragma once

#include <functional>
#include <memory>
#include <string>

#include "informer/http/task.hpp"
#include "operator/addresses/api/orders.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::agent {

/// Keeps asking this node's proxy whether it serves, until it is cancelled: a connection ten times a second,
/// which shows at once that the process is gone, and a request twice a second, which shows that it hangs or
/// does not route. `report` hears of the first verdict and of each change.
http::Task<void> probe_proxy(http::Executor executor, addresses::ProxyCheck check,
                             std::function<void(bool serves)> report);

}  // namespace lbo::agent
