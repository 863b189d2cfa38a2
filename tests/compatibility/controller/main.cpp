// A whole operator. It deletes each ConfigMap that has the label example.com/expires once the time in its
// annotation example.com/expires-at has come. docs/writing-an-operator.md walks through it.

#include <iostream>
#include <string>

#include "operator/runtime/caches.hpp"
#include "operator/runtime/controller.hpp"
#include "operator/runtime/events.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/manager.hpp"
#include "operator/runtime/metrics.hpp"

namespace {

using namespace lbo;

constexpr kube::Resource kConfigMaps{"v1", "configmaps", "ConfigMap", true};

/// The cache holds only the fields that are decoded here.
struct ConfigMap : informer::Object {
  std::string expires_at;

  static ConfigMap decode(kube::JsonValue json) {
    ConfigMap map;
    json.fields([&](std::string_view section, kube::JsonValue metadata) {
      if (section != "metadata") return;
      metadata.fields([&](std::string_view field, kube::JsonValue value) {
        if (map.read_identity(field, value) || field != "annotations") return;
        value.fields([&](std::string_view key, kube::JsonValue text) {
          if (key == "example.com/expires-at") map.expires_at = text.text();
        });
      });
    });
    return map;
  }
};

class ExpiryController {
 public:
  explicit ExpiryController(runtime::Environment& environment)
      : environment_(environment),
        maps_(environment.caches.add<ConfigMap>(
            "configmaps",
            {.target = {kConfigMaps},
             .query = {.label_selector = "example.com/expires", .detail = kube::Detail::Metadata}})),
        deleted_(environment.metrics.counter({"expired_configmaps_total", "ConfigMaps that were deleted."})),
        controller_(environment, "expiry", kConfigMaps.kind, environment.workers,
                    [this](const auto& item) { return reconcile(item.key()); }) {
    maps_.on_change([this](const auto& change) { controller_.enqueue(change.latest().key()); });
  }

 private:
  http::Task<runtime::Outcome> reconcile(std::string key) {
    const auto map = maps_.cache().find(key);
    if (!map) co_return runtime::Settled();
    const runtime::Subject subject(kConfigMaps, *map);

    const auto expiry = kube::parse_time(map->expires_at);
    if (!expiry) {
      const std::string problem =
          "set the annotation example.com/expires-at to a time like 2030-01-01T00:00:00Z";
      environment_.events.warning(subject, "InvalidExpiry", problem);
      co_return runtime::Blocked{{.message = problem}};
    }
    if (const auto now = environment_.clock.wall(); now < *expiry)
      co_return runtime::CheckAgain{*expiry - now};

    // The cache may lag. The preconditions spare a ConfigMap that has just been given more time.
    const auto removed = co_await environment_.client.remove({kConfigMaps, map->ns, map->name},
                                                             {map->uid, map->resource_version});
    if (removed) {
      deleted_.Increment();
      environment_.events.normal(subject, "Expired", "deleted, as it expired at " + map->expires_at);
      log::info({.object = subject.to_string(), .reason = "Expired"}, "deleted");
    } else if (!removed.error().not_found()) {
      co_return runtime::Retry{removed.error()};
    }
    co_return runtime::Settled();
  }

  runtime::Environment& environment_;
  informer::Informer<ConfigMap>& maps_;
  prometheus::Counter& deleted_;
  runtime::Controller controller_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string address = argc > 1 ? argv[1] : ":8080";
  http::EventLoop loop;
  const auto manager = kube::load_config({}).and_then([&](kube::Config config) {
    return runtime::Manager::create(loop, std::move(config),
                                    {.name = "example.com/expiry-operator",
                                     .client = {.user_agent = "expiry-operator"},
                                     .metrics_address = address,
                                     .probe_address = address,
                                     .leader_elect = true,
                                     .lease = {.name = "expiry-operator"}});
  });
  if (!manager) {
    std::cerr << "expiry-operator: " << manager.error() << '\n';
    return 1;
  }
  ExpiryController controller((*manager)->environment());
  return (*manager)->run();
}
