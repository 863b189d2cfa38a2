#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operator/api/condition.hpp"
#include "operator/api/custom_object.hpp"
#include "operator/nodes/node_controller.hpp"
#include "operator/nodes/status.hpp"

namespace lbo::nodes {

/// Tells people how the sources of one kind are doing: status, Events, log lines and metrics. A status is
/// written only if it changed, and a burst of changes makes one write.
class StatusReporter {
 public:
  /// `describe(object, board)` is called for an object whose source is on the board. It returns nothing
  /// while it cannot tell yet; `touch` the key when it can.
  template <class T, class Describe>
  StatusReporter(runtime::Environment& environment, NodeController& nodes, Source::Stage stage,
                 const kube::Resource& kind, informer::Informer<T>& objects, Describe describe)
      : StatusReporter(environment, nodes, stage, kind,
                       Access{
                           .find = [&objects](const std::string& key) { return objects.cache().find(key); },
                           .describe = [describe](const api::CustomObject& object,
                                                  const Board& board) -> std::optional<Status> {
                             return describe(static_cast<const T&>(object), board);
                           },
                           .learn =
                               [&objects](std::string reply) {
                                 auto object = informer::decode_reply<T>(std::move(reply));
                                 if (object) objects.learn(std::make_shared<const T>(std::move(*object)));
                               },
                       }) {
    objects.on_change([this](const informer::Change<T>& change) { touch(change.latest().key()); });
  }

  /// Something that the status depends on changed. Changes to the object and to its nodes are known already.
  void touch(const std::string& key);

 private:
  struct Access {
    std::function<std::shared_ptr<const api::CustomObject>(const std::string& key)> find;
    std::function<std::optional<Status>(const api::CustomObject&, const Board&)> describe;
    std::function<void(std::string reply)> learn;
  };
  struct Pace {
    std::chrono::steady_clock::time_point last_look;
    std::optional<std::chrono::steady_clock::time_point> busy_since;
    bool touched = false;
  };

  StatusReporter(runtime::Environment& environment, NodeController& nodes, Source::Stage stage,
                 const kube::Resource& kind, Access access);
  http::Task<runtime::Outcome> reconcile(const workqueue::Queue::Item& item);
  http::Task<runtime::Outcome> write(std::shared_ptr<const api::CustomObject> object, Status status);
  void announce_activity(const api::CustomObject& object);
  void announce_readiness(const api::CustomObject& before, const api::Verdict& ready);

  runtime::Environment& environment_;
  NodeController& nodes_;
  kube::Resource kind_;
  Access access_;
  std::string name_;
  runtime::Controller controller_;
  std::map<std::string, Pace> paces_;
};

}  // namespace lbo::nodes
