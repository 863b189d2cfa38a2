#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "informer/kube/labels.hpp"
#include "informer/kube/time.hpp"
#include "operator/api/object_meta.hpp"
#include "operator/pods/listeners.hpp"

namespace lbo::pods {

/// As `kubectl get pods` shows it.
struct PodState {
  kube::Symbol phase;
  bool ready = false;
  /// It has not been ready yet, and nothing has gone wrong.
  bool starting = false;
  std::int64_t restarts = 0;
  int ready_containers = 0;
  int total_containers = 0;
  /// Why it is not ready, if anything says so.
  kube::Symbol reason;
  std::string message;

  /// Not ready, for a reason other than that it is starting.
  [[nodiscard]] bool in_trouble() const;
  [[nodiscard]] bool finished() const { return phase.view() == "Failed" || phase.view() == "Succeeded"; }

  friend bool operator==(const PodState&, const PodState&) = default;
};

/// From a metadata-only reply, all after `mirror` is empty.
struct Pod : api::ObjectMeta {
  kube::Labels labels;
  kube::Symbol revision;
  /// While it is terminating, when its grace period ends.
  std::optional<kube::Time> deletion_deadline;
  bool mirror = false;
  /// Where it runs, or until it is `bound`, the node that its DaemonSet made it for.
  std::string node;
  bool bound = false;
  /// Its node selector or affinity demands its load balancer's label.
  bool needs_pool = false;
  PodState state;
  Listeners listeners;
  std::vector<net::Ip> addresses;

  static Pod decode(kube::JsonValue json);

  /// The mark of the load balancer that its labels name; empty if they name none in its namespace.
  [[nodiscard]] std::string_view mark() const;
  /// The label on that load balancer's nodes.
  [[nodiscard]] std::string pool_label() const { return std::string(api::kReservedPrefix).append(mark()); }
};

using PodPtr = std::shared_ptr<const Pod>;

}  // namespace lbo::pods
