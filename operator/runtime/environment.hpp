#pragma once

#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/api/names.hpp"

namespace lbo::runtime {

class Caches;
class Controller;
class EventRecorder;
class Metrics;

/// What every controller works with. All of it outlives the event loop's coroutines.
///
/// A controller adds its informers in its constructor. Its `start` is called once all caches are complete
/// and this process leads; until then it must write nothing.
struct Environment {
  http::Executor executor;
  kube::Client& client;
  Caches& caches;
  Metrics& metrics;
  EventRecorder& events;
  std::string own_namespace;
  int workers = 1;
  /// Each `Controller` adds itself, to be stopped at shutdown.
  std::vector<Controller*> controllers;
};

}  // namespace lbo::runtime
