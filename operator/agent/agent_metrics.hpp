#pragma once

#include "operator/agent/core/machine.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::agent {

/// Has each scrape read the machine, which outlives the scrapes.
void export_metrics(runtime::Metrics& metrics, const Machine& machine);

}  // namespace lbo::agent
