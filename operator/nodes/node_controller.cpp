#include "operator/nodes/node_controller.hpp"

#include <algorithm>
#include <format>

#include "operator/nodes/patch.hpp"
#include "operator/nodes/patch_reporter.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::nodes {
namespace {

/// A change to more nodes than this lets smaller ones go ahead of it.
constexpr std::size_t kMostUrgentNodes = 16;
/// Conflicts in a row before a node waits for its back-off.
constexpr int kPatchAttempts = 5;
/// How often a decision that is due looks whether the node cache follows the server again.
constexpr http::Duration kBlindPause = std::chrono::seconds(1);

/// What a source's status should say about an error; nothing for those that pass by themselves.
std::optional<WriteFailure> as_write_failure(const kube::Error& error) {
  if (error.kind != kube::Error::Kind::Status || error.code == 429) return std::nullopt;
  // A missing permission is about us, and says nothing against this node.
  const bool denied = error.code == 403 && !error.message.contains(" cannot patch resource ");
  return WriteFailure{error.message, denied || error.code == 400 || error.code == 422};
}

bool ledger_names(const api::Node& node, std::string_view id) {
  const auto ledger = read_ledger(node.ledger);
  return *ledger && (*ledger)->sources.contains(id);
}

}  // namespace

NodeController::NodeController(runtime::Environment& environment)
    : environment_(environment),
      nodes_(environment.caches.add<api::Node>("nodes",
                                               {.target = {api::kNodes}, .page_size = api::kNodePageSize})),
      board_(nodes_.cache()),
      reporter_(std::make_unique<PatchReporter>(environment)),
      controller_(environment, "node", api::kNodes.kind, environment.workers,
                  [this](const auto& item) { return reconcile(item); }),
      changed_(environment.executor) {
  nodes_.add_index(kHolderIndex, holders_of);
}

NodeController::~NodeController() = default;

void NodeController::put(std::shared_ptr<Source> source) {
  board_.put(std::move(source));
  changed_.notify_all();
}

void NodeController::drop(const std::string& id) {
  board_.drop(id);
  activity_.erase(id);
  changed_.notify_all();
}

void NodeController::start() {
  started_ = true;
  for (const auto& node : nodes_.cache().all()) board_.node_changed(node->name);
  nodes_.on_change([this](const auto& change) { note(change); });
  settle(runtime::Priority::Backlog);
  controller_.start();
  http::spawn(environment_.executor, keep_settled());
}

void NodeController::on_source(Source::Stage stage, std::function<void(Source&)> listener) {
  listeners_.emplace(stage, std::move(listener));
}

const Board& NodeController::board() {
  if (board_.has_changes()) {
    settle();
    // The next decision may have moved.
    changed_.notify_all();
  }
  return board_;
}

Activity NodeController::take_activity(const std::string& id) {
  auto entry = activity_.extract(id);
  return entry ? std::move(entry.mapped()) : Activity();
}

void NodeController::note(const informer::Change<api::Node>& change) {
  const auto& [before, after] = change;
  // Heartbeats end here, and so does the echo of our own patch.
  if (before && after && before->state() == after->state()) return;
  if (before && (!after || before->ledger != after->ledger)) reporter_->forget(before->name);
  if (after) {
    board_.node_changed(after->name);
  } else {
    board_.node_deleted(before->name);
  }
  changed_.notify_all();
}

/// Settles after each batch of changes, and when a source's time has come.
http::Task<void> NodeController::keep_settled() {
  while (true) {
    const auto due = board_.next_decision();
    http::Duration wait = due ? *due - std::chrono::system_clock::now() : std::chrono::hours(1);
    // A node that was last seen not Ready may have recovered out of our sight.
    if (nodes_.health().failure) wait = std::max(wait, kBlindPause);
    if (board_.has_changes() || wait <= http::Duration::zero()) {
      settle();
    } else {
      co_await changed_.wait_until(std::chrono::steady_clock::now() + wait);
    }
  }
}

void NodeController::settle(std::optional<runtime::Priority> priority) {
  const Board::Settlement settlement = board_.settle(std::chrono::system_clock::now());
  const bool few = settlement.nodes.size() <= kMostUrgentNodes;
  for (const std::string& name : settlement.nodes) {
    controller_.enqueue(name, priority.value_or(few ? runtime::Priority::Urgent : runtime::Priority::Bulk));
  }
  for (const auto& source : settlement.sources) {
    const auto [first, last] = listeners_.equal_range(source->stage());
    std::for_each(first, last, [&](const auto& listener) { listener.second(*source); });
  }
}

http::Task<runtime::Outcome> NodeController::reconcile(const workqueue::Queue::Item& item) {
  for (int attempt = 1;; ++attempt) {
    const auto node = nodes_.cache().find(item.key());
    if (!node) co_return runtime::Settled();
    Plan plan = board().plan_for(*node);
    if (plan.unreadable_ledger) reporter_->unreadable_ledger(*node, *plan.unreadable_ledger);
    if (plan.empty()) co_return runtime::Settled();

    auto result = co_await write(node, std::move(plan), item.added_at());
    if (!result && result.error().conflict()) {
      if (attempt == kPatchAttempts) co_return runtime::Retry{std::move(result.error())};
      result = co_await refresh(node);
      if (result) continue;
    }
    if (result || result.error().not_found()) co_return runtime::Settled();
    if (auto failure = as_write_failure(result.error())) {
      board_.write_failed(node->name, std::move(*failure));
      changed_.notify_all();
    }
    co_return runtime::Retry{std::move(result.error())};
  }
}

http::Task<kube::Result<void>> NodeController::write(std::shared_ptr<const api::Node> node, Plan plan,
                                                     workqueue::TimePoint since) {
  const Narrative narrative = narrate(board_, node->name, plan);
  auto after = co_await send_patch(environment_.client, *node, plan);
  if (!after) {
    reporter_->not_patched(*node, narrative, after.error());
    co_return std::unexpected(std::move(after.error()));
  }
  reporter_->patched(*node, narrative, since);
  note_activity(*node, *after, plan);
  nodes_.learn(std::make_shared<const api::Node>(std::move(*after)));
  co_return kube::Result<void>();
}

/// Puts the server's version of a node in the cache, so that the sources see it before it is planned again.
http::Task<kube::Result<void>> NodeController::refresh(std::shared_ptr<const api::Node> node) {
  auto live = co_await read_node(environment_.client, node->name);
  if (!live) co_return std::unexpected(std::move(live.error()));
  // The server has gone back in time, as after an etcd restore, and the watch will never catch up.
  if (informer::is_older(live->resource_version, node->resource_version) && nodes_.synced()) nodes_.relist();
  nodes_.learn(std::make_shared<const api::Node>(std::move(*live)));
  co_return kube::Result<void>();
}

void NodeController::note_activity(const api::Node& before, const api::Node& after, const Plan& plan) {
  for (const std::string& id : plan.sources) {
    const bool holds_now = ledger_names(after, id);
    if (holds_now == ledger_names(before, id) || board_.find(id) == nullptr) continue;
    Activity& activity = activity_[id];
    (holds_now ? activity.marked : activity.released).insert(after.name);
  }
}

}  // namespace lbo::nodes
