// The calls that the releases' docs/writing-an-operator.md names beyond its example. They only have to build.

#include "operator/runtime/caches.hpp"
#include "operator/runtime/clock.hpp"
#include "operator/runtime/manager.hpp"
#include "workqueue/queue.hpp"

namespace documented {

using namespace lbo;

struct Widget : informer::Object {
  static Widget decode(kube::JsonValue /*json*/) { return {}; }
};

http::Task<void> compute() {
  http::TimeSlice slice;
  if (slice.spent()) co_await slice.yield();
  co_await http::run_in_thread([] { return kube::CallOptions{.server_dry_run = true}; });
}

bool call_all(runtime::Manager& manager, http::EventLoop& loop) {
  manager.on_start(compute);
  manager.on_stop(compute);
  manager.environment().tasks.spawn(compute());

  runtime::ManualClock clock;
  clock.advance(std::chrono::seconds(1));
  loop.poll();

  constexpr kube::Resource kWidgets{"example.com/v1", "widgets", "Widget", true};
  auto widgets = manager.environment().caches.add_optional<Widget>("widgets", {.target = {kWidgets}});
  widgets.want();
  widgets.on_availability([] {});
  return widgets.available();
}

}  // namespace documented
