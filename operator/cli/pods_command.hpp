#pragma once

#include <chrono>
#include <string>

#include "informer/http/event_loop.hpp"
#include "informer/kube/client.hpp"
#include "operator/api/names.hpp"

namespace lbo::cli {

struct PodsArguments {
  /// `NAMESPACE/NAME`, or a `NAME` in `default_namespace`.
  std::string load_balancer;
  std::string default_namespace;
  bool wait = false;
  http::Duration timeout = std::chrono::minutes(2);
};

/// `lb-operator pods`. Returns the exit code; the loop cannot run again.
int run_pods(http::EventLoop& loop, kube::Client& client, const PodsArguments& arguments);

}  // namespace lbo::cli
