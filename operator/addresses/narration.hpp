#pragma once

#include "informer/indexer.hpp"
#include "operator/addresses/api/orders.hpp"
#include "operator/api/load_balancer.hpp"
#include "operator/runtime/environment.hpp"

/// Tells of holders in Events, the log and metrics. It goes by what is stored, so that a restart or a write
/// that failed announces nothing.
namespace lbo::addresses {

/// The metrics of a load balancer's status.
void export_holders(runtime::Metrics& metrics, const informer::Change<api::LoadBalancer>& change);

/// The moves of its `vips`.
void announce_moves(runtime::Environment& environment, const informer::Change<api::LoadBalancer>& change);

/// The moves of its Services' addresses, with one Event for each group.
void announce_moves(runtime::Environment& environment, const api::LoadBalancer& balancer,
                    const Orders& before, const Orders& after);

}  // namespace lbo::addresses
