#include "operator/runtime/caches.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "informer/kube/time.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"
#include "operator/runtime/restore_guard.hpp"

namespace lbo::runtime {

namespace {

Availability availability_of(const informer::Reflector& reflector, Availability before) {
  const auto& failure = reflector.health().failure;
  if (!failure) return reflector.synced() ? Availability::Available : Availability::Pending;
  if (failure->not_found()) return Availability::NotServed;
  if (failure->code == 403) return Availability::Forbidden;
  // Any other failure says nothing about the CRD or the permission.
  return before == Availability::Available && !reflector.synced() ? Availability::Pending : before;
}

bool is_refusal(Availability availability) {
  return availability == Availability::NotServed || availability == Availability::Forbidden;
}

}  // namespace

Caches::Caches(const http::Executor& executor, kube::Client& client, Metrics& metrics, http::TaskGroup& tasks,
               informer::WatchTiming timing)
    : client_(client),
      metrics_(metrics),
      tasks_(tasks),
      timing_(timing),
      changed_(executor),
      guard_(std::make_unique<RestoreGuard>(executor)) {}

Caches::~Caches() = default;

Caches::Entry* Caches::find(std::type_index type, const informer::Collection& collection) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const informer::Collection& held = entry.reflector->collection();
    return entry.type == type && held.target == collection.target && held.query == collection.query;
  });
  return found == entries_.end() ? nullptr : &*found;
}

void Caches::start() {
  started_ = true;
  tasks_.spawn(guard_->run());
  for (Entry& entry : entries_) {
    if (entry.wanted) launch(entry);
  }
}

void Caches::want(Entry& entry) {
  if (!std::exchange(entry.wanted, true) && started_) launch(entry);
}

void Caches::launch(Entry& entry) {
  entry.reflector->on_health([this, &entry] { report(entry); });
  guard_->add(*entry.reflector, entry.required);
  metrics_.before_scrape([this, &entry] { export_metrics(entry); });
  tasks_.spawn(entry.reflector->run());
}

http::Task<void> Caches::synced() {
  const auto complete = [](const Entry& entry) { return !entry.required || entry.reflector->synced(); };
  while (true) {
    co_await until_trusted();
    if (std::ranges::all_of(entries_, complete)) co_return;
    co_await changed_.wait();
  }
}

bool Caches::trusted() const {
  return guard_->trusted();
}

http::Task<void> Caches::until_trusted() {
  return guard_->until_trusted();
}

void Caches::on_relisted(std::function<void()> handler) {
  guard_->on_relisted(std::move(handler));
}

std::optional<std::string> Caches::problem() const {
  for (const Entry& entry : entries_) {
    if (!entry.required) continue;
    const auto& health = entry.reflector->health();
    if (health.failure) return health.failure->message;
    if (health.lists == 0) return std::format("the {} cache is not complete yet", entry.name);
  }
  if (guard_->relisting()) return "the caches are being listed again, as the API server was away or restored";
  return std::nullopt;
}

void Caches::report(Entry& entry) {
  const auto& failure = entry.reflector->health().failure;
  const Availability before =
      std::exchange(entry.availability, availability_of(*entry.reflector, entry.availability));
  // Lines are folded by controller and reason. Under one name, some caches' failures would never be shown.
  const std::string controller = "cache/" + entry.name;
  const log::Context context{.controller = controller, .reason = failure ? "CacheFailing" : "CacheFilled"};
  if (!entry.required && is_refusal(entry.availability)) {
    if (entry.availability != before) {
      log::warn({.controller = controller, .reason = "CacheUnavailable"},
                failure->message + " (going on without it)");
    }
  } else if (failure) {
    log::warn(context, failure->message + " (retrying)");
  } else if (entry.failing) {
    log::info(context, std::format("the {} cache follows the server again", entry.name));
  } else {
    log::debug(context, std::format("listed {} {}", entry.reflector->size(), entry.name));
  }
  entry.failing = failure.has_value();
  changed_.notify_all();
  if (entry.availability == before) return;
  for (const auto& handler : entry.availability_handlers) handler();
}

void Caches::export_metrics(const Entry& entry) {
  const MetricLabels labels{{"informer", entry.name}};
  const auto& health = entry.reflector->health();
  metrics_.gauge({"lb_operator_informer_objects", "Objects in the informer's cache."}, labels)
      .Set(static_cast<double>(entry.reflector->size()));
  advance_to(
      metrics_.counter({"lb_operator_informer_relists_total", "Complete lists after the first."}, labels),
      static_cast<double>(std::max<std::uint64_t>(health.lists, 1) - 1));
  if (!entry.required) {
    metrics_
        .gauge({"lb_operator_informer_available", "1 if an optional informer's cache is complete."}, labels)
        .Set(entry.availability == Availability::Available ? 1 : 0);
  }
  constexpr Metrics::Name kLastContact{"lb_operator_informer_last_contact_timestamp_seconds",
                                       "When the informer last heard from the API server; 0 if never."};
  if (entry.required || entry.availability == Availability::Available) {
    metrics_.gauge(kLastContact, labels)
        .Set(to_seconds(health.last_contact.value_or(kube::Time()).time_since_epoch()));
  } else {
    // An alert on stale caches should not fire for a feature that is not installed.
    metrics_.remove_gauge(kLastContact, labels);
  }
  metrics_
      .gauge(
          {"lb_operator_informer_last_resource_version", "The resourceVersion that the cache has reached."},
          labels)
      .Set(std::strtod(entry.reflector->resource_version().c_str(), nullptr));
}

std::string OptionalCache::problem() const {
  const auto& failure = reflector().health().failure;
  return failure && !available() ? failure->message : "";
}

}  // namespace lbo::runtime
