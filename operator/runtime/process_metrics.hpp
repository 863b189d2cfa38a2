#pragma once

#include "operator/runtime/metrics.hpp"

namespace lbo::runtime {

/// The standard `process_*` series: CPU, memory, descriptors and start time.
void export_process_metrics(Metrics& metrics);

}  // namespace lbo::runtime
