#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "informer/informer.hpp"
#include "operator/nodes/board.hpp"
#include "operator/runtime/controller.hpp"

namespace lbo::nodes {

class PatchReporter;

/// The nodes that one source gained and lost since it last asked.
struct Activity {
  NodeNames marked;
  NodeNames released;
};

/// The only writer of nodes: keeps the board in step with the node cache, and sends each node its plan.
class NodeController {
 public:
  explicit NodeController(runtime::Environment& environment);
  ~NodeController();

  [[nodiscard]] informer::Informer<api::Node>& informer() { return nodes_; }

  /// Every source that exists must be put before `start`, if only as a frozen one: what no source claims
  /// is released.
  void put(std::shared_ptr<Source> source);
  void drop(const std::string& id);
  /// Keeps one source on the board for each object of a kind, from now on. `make(object, previous)` gives the
  /// source for a new object or a new spec, and `gone(object)` hears of each one that is dropped.
  template <class T>
  void follow(const kube::Resource& kind, informer::Informer<T>& objects, auto make, auto gone) {
    const auto handle = [=, this](const informer::Change<T>& change) {
      if (!change.after || change.after->deleting) {
        drop(source_id(kind, change.latest().key()));
        gone(change.latest());
      } else if (!change.before || change.before->generation != change.after->generation) {
        put(make(*change.after, board_.find(source_id(kind, change.after->key()))));
      }
    };
    for (const auto& object : objects.cache().all()) handle({nullptr, object});
    objects.on_change(handle);
  }
  void start();
  [[nodiscard]] bool started() const { return started_; }

  /// Called whenever the status of a source of that stage may have changed.
  void on_source(Source::Stage stage, std::function<void(Source&)> listener);

  /// Settled, so it agrees with the caches. Only after `start`.
  const Board& board();
  Activity take_activity(const std::string& id);

 private:
  void note(const informer::Change<api::Node>& change);
  http::Task<void> keep_settled();
  void settle(std::optional<runtime::Priority> priority = std::nullopt);
  http::Task<runtime::Outcome> reconcile(const workqueue::Queue::Item& item);
  http::Task<kube::Result<void>> write(std::shared_ptr<const api::Node> node, Plan plan,
                                       workqueue::TimePoint since);
  http::Task<kube::Result<void>> refresh(std::shared_ptr<const api::Node> node);
  void note_activity(const api::Node& before, const api::Node& after, const Plan& plan);

  runtime::Environment& environment_;
  informer::Informer<api::Node>& nodes_;
  Board board_;
  std::unique_ptr<PatchReporter> reporter_;
  runtime::Controller controller_;
  http::Signal changed_;
  bool started_ = false;
  std::multimap<Source::Stage, std::function<void(Source&)>> listeners_;
  std::map<std::string, Activity> activity_;
};

}  // namespace lbo::nodes
