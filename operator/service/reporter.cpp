#include "operator/service/reporter.hpp"

#include <algorithm>

#include "operator/proxy/naming.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::service {
namespace {

constexpr runtime::Metrics::Name kAvailable{"lb_operator_service_addresses_available",
                                            "Addresses that are still free for Services."};
constexpr runtime::Metrics::Name kPending{"lb_operator_services_pending",
                                          "Services that wait for an address."};

bool is_new_fault(const std::optional<api::Verdict>& verdict, const StoredCondition* stored) {
  return verdict && !verdict->ok && !verdict->under_way &&
         (stored == nullptr || stored->verdict.message != verdict->message);
}

}  // namespace

void report_write(runtime::Environment& environment, const Service& before, const Status& status) {
  if (!status.assigned) return;
  const runtime::Subject subject(proxy::kServices, before);
  const std::string object = subject.to_string();
  const auto context = [&](std::string_view reason) {
    return log::Context{.controller = "service", .object = object, .reason = reason};
  };
  const auto warn = [&](const api::Verdict& fault) {
    environment.events.warning(subject, fault.reason, fault.message);
    log::warn(context(fault.reason), fault.message);
  };
  if (is_new_fault(status.assigned, before.assigned.get())) {
    return warn(*status.assigned);
  }
  if (status.assigned->ok && (status.addresses != before.addresses || !before.assigned)) {
    const std::string_view reason =
        status.addresses == before.addresses ? "AddressAdopted" : "AddressAssigned";
    environment.events.normal(subject, reason, status.assigned->message);
    log::info(context(reason), status.assigned->message);
  }
  if (is_new_fault(status.announced, before.announced.get())) warn(*status.announced);
}

void Gauges::refresh(const std::vector<Provider>& providers, const addresses::Cluster& cluster) {
  for (const auto& [name, labels] : std::exchange(exported_, {})) metrics_.remove_gauge(name, labels);
  const auto set = [&](const runtime::Metrics::Name& name, const runtime::MetricLabels& labels,
                       std::int64_t value) {
    metrics_.gauge(name, labels).Set(static_cast<double>(value));
    exported_.emplace_back(name, labels);
  };
  for (const Provider& provider : providers) {
    if (!provider.pool) continue;
    runtime::MetricLabels labels{{"namespace", informer::Object::with_key(provider.key).ns},
                                 {"name", provider.name}};
    set(kPending, labels, cluster.services_of(provider.key).pending);
    for (const bool v6 : {false, true}) {
      if (std::ranges::none_of(provider.pool->addresses,
                               [&](const net::Range& one) { return one.first.is_v6() == v6; }))
        continue;
      labels["family"] = v6 ? "IPv6" : "IPv4";
      set(kAvailable, labels, cluster.allocator.available(provider.ranges, v6));
    }
  }
}

}  // namespace lbo::service
