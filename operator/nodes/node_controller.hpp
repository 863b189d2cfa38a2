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

class NodeWriter;
class PatchReporter;

/// The only writer of nodes: keeps the board in step with the node cache, and sends each node its plan.
class NodeController {
 public:
  using Enqueue = std::function<void(const std::string& key)>;

  explicit NodeController(runtime::Environment& environment);
  ~NodeController();

  [[nodiscard]] informer::Informer<api::Node>& informer() { return nodes_; }

  /// Every source that exists must be put before `start`, if only as a frozen one: what no source claims
  /// is released.
  void put(std::shared_ptr<Source> source);
  void drop(const std::string& id);

  /// Keeps one source on the board for each object of a kind, from now on. `make(object)` gives the source
  /// for a new object or a new spec, or null to keep the last. `gone(object)` hears of each that is dropped.
  template <class T>
  void follow(const kube::Resource& kind, informer::Informer<T>& objects, auto make, auto gone) {
    const auto handle = [=, this](const informer::Change<T>& change) {
      if (!change.after || change.after->deleting) {
        drop(source_id(kind, change.latest().key()));
        gone(change.latest());
      } else if (!change.before || change.before->deleting ||
                 change.before->revision() != change.after->revision()) {
        if (std::shared_ptr<Source> source = make(*change.after)) put(std::move(source));
      }
    };
    for (const auto& object : objects.cache().all()) handle({nullptr, object});
    objects.on_change(handle);
    depends_on(objects);
  }

  /// The board does not settle while the informer's cache is ahead of its handlers, as after a long list.
  template <class T>
  void depends_on(const informer::Informer<T>& objects) {
    announcing_.emplace_back([&objects] { return objects.announcing(); });
  }

  /// Where the key of a source of that stage goes when its standing on the board has changed.
  void enqueue_to(Source::Stage stage, Enqueue enqueue) { queues_[stage] = std::move(enqueue); }

  void start();
  [[nodiscard]] bool started() const { return started_; }

  /// Brings the board up to date with the caches, letting other work run in between. It waits for `start`.
  http::Task<void> settle();
  /// The board agrees with the caches from `settle` until the next `co_await` or `put`.
  [[nodiscard]] const Board& board() const { return board_; }

 private:
  void note(const informer::Change<api::Node>& change);
  http::Task<void> keep_settled();
  void dispatch(const Board::Settlement& settlement);
  http::Task<runtime::Outcome> reconcile(const workqueue::Queue::Item& item);

  runtime::Environment& environment_;
  informer::Informer<api::Node>& nodes_;
  Board board_;
  std::unique_ptr<PatchReporter> reporter_;
  std::unique_ptr<NodeWriter> writer_;
  runtime::Controller controller_;
  http::Signal changed_;
  bool started_ = false;
  bool settled_once_ = false;
  std::map<Source::Stage, Enqueue> queues_;
  std::vector<std::function<bool()>> announcing_;
};

}  // namespace lbo::nodes
