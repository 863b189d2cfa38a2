#include "operator/runtime/caches.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "operator/api/time.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::runtime {

Caches::Caches(const http::Executor& executor, kube::Client& client, Metrics& metrics,
               informer::WatchTiming timing)
    : executor_(executor), client_(client), metrics_(metrics), timing_(timing), changed_(executor) {}

void Caches::start() {
  for (Entry& entry : entries_) {
    entry.reflector->on_health([this, &entry] { report(entry); });
    metrics_.before_scrape([this, &entry] { export_metrics(entry); });
    http::spawn(executor_, entry.reflector->run());
  }
}

http::Task<void> Caches::synced() {
  while (!std::ranges::all_of(entries_, [](const Entry& entry) { return entry.reflector->synced(); })) {
    co_await changed_.wait();
  }
}

std::optional<std::string> Caches::problem() const {
  for (const Entry& entry : entries_) {
    const auto& health = entry.reflector->health();
    if (health.failure) return health.failure->message;
    if (health.lists == 0) return std::format("the {} cache is not complete yet", entry.name);
  }
  return std::nullopt;
}

void Caches::report(Entry& entry) {
  const auto& failure = entry.reflector->health().failure;
  // Lines are folded by controller and reason. Under one name, some caches' failures would never be shown.
  const std::string controller = "cache/" + entry.name;
  const log::Context context{.controller = controller, .reason = failure ? "CacheFailing" : "CacheFilled"};
  if (failure) {
    log::warn(context, failure->message + " (retrying)");
  } else if (entry.failing) {
    log::info(context, std::format("the {} cache follows the server again", entry.name));
  } else {
    log::debug(context, std::format("listed {} {}", entry.reflector->size(), entry.name));
  }
  entry.failing = failure.has_value();
  changed_.notify_all();
}

void Caches::export_metrics(const Entry& entry) {
  const MetricLabels labels{{"informer", entry.name}};
  const auto& health = entry.reflector->health();
  metrics_.gauge({"lb_operator_informer_objects", "Objects in the informer's cache."}, labels)
      .Set(static_cast<double>(entry.reflector->size()));
  advance_to(
      metrics_.counter({"lb_operator_informer_relists_total", "Complete lists after the first."}, labels),
      static_cast<double>(std::max<std::uint64_t>(health.lists, 1) - 1));
  metrics_
      .gauge({"lb_operator_informer_last_contact_timestamp_seconds",
              "When the informer last heard from the API server; 0 if never."},
             labels)
      .Set(to_seconds(health.last_contact.value_or(api::Time()).time_since_epoch()));
  metrics_
      .gauge(
          {"lb_operator_informer_last_resource_version", "The resourceVersion that the cache has reached."},
          labels)
      .Set(std::strtod(entry.reflector->resource_version().c_str(), nullptr));
}

}  // namespace lbo::runtime
