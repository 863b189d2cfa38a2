#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "informer/informer.hpp"
#include "operator/api/custom_object.hpp"
#include "operator/nodes/status.hpp"
#include "operator/runtime/controller.hpp"

namespace lbo::nodes {

/// The last step of each source's reconciler: writes the status if it changed, and tells of its Ready
/// condition in Events, log lines and metrics. It also spaces the writes, so that a burst of changes makes
/// one.
class StatusWriter {
 public:
  /// The least time between two looks at one object.
  static constexpr std::chrono::milliseconds kInterval{50};
  /// How long a status waits for its nodes' patches, so that it neither competes with them nor is written
  /// twice.
  static constexpr std::chrono::seconds kPatience{2};

  /// `objects` is the informer of that kind.
  template <class T>
  StatusWriter(runtime::Environment& environment, const kube::Resource& kind, informer::Informer<T>& objects)
      : StatusWriter(environment, kind, [&objects](std::string reply) {
          auto object = informer::decode_reply<T>(std::move(reply));
          if (object) objects.learn(std::make_shared<const T>(std::move(*object)));
        }) {}

  /// The kind in lower case: the name of its controller.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Notes that the status may be out of date, and returns what is left of `kInterval`.
  http::Duration outdated(const std::string& key);
  /// How long to wait before building the status; nothing to build it now. `busy`: its patches are under way.
  /// `interval` counts where it is longer than `kInterval`.
  std::optional<http::Duration> wait_before_write(const std::string& key, bool busy,
                                                  http::Duration interval = {});
  /// The arguments outlive the task.
  http::Task<runtime::Outcome> write(const api::CustomObject& object, Status status, bool frozen);
  void forget(const std::string& key);

 private:
  struct Timing {
    std::chrono::steady_clock::time_point last_look;
    std::optional<std::chrono::steady_clock::time_point> busy_since;
    bool outdated = false;
  };

  StatusWriter(runtime::Environment& environment, const kube::Resource& kind,
               std::function<void(std::string reply)> learn);
  void announce_readiness(const api::CustomObject& before, const api::Verdict& ready);

  runtime::Environment& environment_;
  kube::Resource kind_;
  std::function<void(std::string reply)> learn_;
  std::string name_;
  std::map<std::string, Timing> timings_;
};

}  // namespace lbo::nodes
