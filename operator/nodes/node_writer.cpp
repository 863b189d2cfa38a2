#include "operator/nodes/node_writer.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "operator/nodes/patch.hpp"
#include "operator/nodes/patch_reporter.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::nodes {
namespace {

/// Conflicts in a row before a node waits for its back-off.
constexpr int kPatchAttempts = 5;

/// What a source's status should say about an error; nothing for those that pass by themselves.
std::optional<WriteFailure> as_write_failure(const kube::Error& error) {
  if (error.kind != kube::Error::Kind::Status || error.code == 429 || error.conflict()) return std::nullopt;
  // A missing permission is about us, and says nothing against this node.
  const bool denied = error.code == 403 && !error.message.contains(" cannot patch resource ");
  return WriteFailure{error.message, denied || error.code == 400 || error.code == 422};
}

/// With the empty id, if the plan removes a reserved mark that no source owns.
std::vector<std::string> sources_behind(const Plan& plan) {
  std::vector<std::string> sources = plan.sources;
  if (std::ranges::contains(plan.edits, "", &Edit::source)) sources.emplace_back();
  return sources;
}

/// Contests are counted by edit, so a plan that changes only the ledger is counted as this one.
Edit ledger_edit(const Plan& plan) {
  return {.kind = Edit::Kind::Annotation,
          .key = std::string(api::kLedgerAnnotation),
          .source = plan.sources.empty() ? "" : plan.sources.front()};
}

}  // namespace

struct NodeWriter::Pass {
  std::string name;
  workqueue::TimePoint since;
  /// The sources that the first plan had a change for.
  Sources sources;
  /// The contested marks whose repair has to wait.
  std::set<std::string, std::less<>> waiting;
  std::optional<kube::Error> error;
};

NodeWriter::NodeWriter(runtime::Environment& environment, informer::Informer<api::Node>& nodes, Board& board,
                       PatchReporter& reporter, Settle settle)
    : environment_(environment),
      nodes_(nodes),
      board_(board),
      reporter_(reporter),
      settle_(std::move(settle)) {
  auto& contested = environment.metrics.gauge(
      {"lb_operator_contested_marks", "Marks on nodes that another client keeps undoing."});
  environment.metrics.before_scrape([this, &contested] {
    std::size_t count = 0;
    for (const Contests& contests : std::views::values(contests_)) count += contests.contested().size();
    contested.Set(static_cast<double>(count));
  });
}

http::Task<runtime::Outcome> NodeWriter::reconcile(std::string name, workqueue::TimePoint since) {
  co_await settle_();
  const auto node = nodes_.cache().find(name);
  if (!node) co_return runtime::Settled();
  const Plan plan = board_.plan_for(*node);
  if (plan.unreadable_ledger) reporter_.unreadable_ledger(*node, *plan.unreadable_ledger);

  Pass pass{.name = name, .since = since, .sources = sources_behind(plan)};
  // Sources that were refused before go in a patch of their own, so that the others need just one.
  Sources refused;
  Sources others;
  for (const std::string& id : pass.sources) (board_.was_refused(name, id) ? refused : others).push_back(id);

  std::vector<Contest> contested;
  if (const auto found = contests_.find(name); found != contests_.end()) {
    contested = found->second.contested();
    std::vector<Edit> repairs = repairs_in(name, plan);
    pass.waiting = found->second.review(repairs, environment_.clock.now());
    co_await name_rivals(name, std::move(repairs));
  }
  if (!plan.empty() && (refused.empty() || !others.empty())) co_await write_or_split(pass, std::move(others));
  if (!refused.empty()) co_await write_or_split(pass, std::move(refused));
  publish_contests(name, contested);

  if (pass.error) co_return runtime::Retry{std::move(*pass.error)};
  const auto now = environment_.clock.now();
  const auto found = contests_.find(name);
  if (found == contests_.end()) co_return runtime::Settled();
  co_return runtime::CheckAgain{found->second.next_review(now).value_or(now + Contests::kCalm) - now};
}

/// The edits that are needed because someone undid them, and not because a claim changed.
std::vector<Edit> NodeWriter::repairs_in(const std::string& name, const Plan& plan) const {
  std::vector<Edit> repairs = plan.edits.empty() && plan.ledger ? std::vector{ledger_edit(plan)} : plan.edits;
  std::erase_if(repairs, [&](const Edit& edit) {
    return !edit.source.empty() && !board_.was_applied(name, edit.source);
  });
  return repairs;
}

http::Task<void> NodeWriter::name_rivals(std::string name, std::vector<Edit> repairs) {
  std::erase_if(repairs, [&](const Edit& edit) { return !contests_.at(name).lacks_manager(edit); });
  if (repairs.empty()) co_return;
  auto reply = co_await environment_.client.get({.resource = api::kNodes, .name = name},
                                                {.detail = kube::Detail::Metadata});
  const auto found = contests_.find(name);
  if (!reply || found == contests_.end()) co_return;
  const boost::json::value live = kube::parse_json(std::move(*reply)).value_or(nullptr);
  for (const Edit& edit : repairs) found->second.set_manager(edit, rival_manager(live, edit));
}

void NodeWriter::publish_contests(const std::string& name, const std::vector<Contest>& before) {
  const auto found = contests_.find(name);
  if (found == contests_.end()) return;
  std::vector<Contest> contested = found->second.contested();
  if (found->second.empty()) contests_.erase(found);
  const auto node = nodes_.cache().find(name);
  if (contested == before || !node) return;
  for (const Contest& contest : contested) {
    if (!std::ranges::contains(before, contest)) reporter_.contested(*node, contest);
  }
  board_.set_contests(name, std::move(contested));
}

/// Writes for one group of the pass's sources. If the server refuses that, each half is tried alone.
http::Task<void> NodeWriter::write_or_split(Pass& pass, Sources group) {
  Exclusions excluded{.sources = {pass.sources.begin(), pass.sources.end()}, .marks = pass.waiting};
  for (const std::string& id : group) excluded.sources.erase(id);
  Sources written;
  const kube::Result<void> result = co_await write(pass, std::move(excluded), written);
  if (result || result.error().not_found()) co_return;

  const std::optional<WriteFailure> failure = as_write_failure(result.error());
  if (failure && failure->refused && group.size() > 1) {
    const auto middle = group.begin() + std::ssize(group) / 2;
    co_await write_or_split(pass, Sources(group.begin(), middle));
    co_await write_or_split(pass, Sources(middle, group.end()));
    co_return;
  }
  pass.error = result.error();
  // A source that came up since the pass began may be the one at fault. The next pass tells them apart.
  const bool blame_is_clear =
      !failure || !failure->refused ||
      std::ranges::all_of(written, [&](const auto& id) { return std::ranges::contains(pass.sources, id); });
  if (failure && blame_is_clear) board_.write_failed(pass.name, group, *failure);
}

/// Plans afresh after each conflict. `written` gets the sources that the last attempt was for.
http::Task<kube::Result<void>> NodeWriter::write(Pass& pass, Exclusions excluded, Sources& written) {
  for (int attempt = 1;; ++attempt) {
    co_await settle_();
    const auto node = nodes_.cache().find(pass.name);
    if (!node) co_return kube::Result<void>();
    const Plan plan = board_.plan_for(*node, excluded);
    const bool ledger_waits = plan.edits.empty() && excluded.marks.contains(ledger_edit(plan).mark());
    if (plan.empty() || ledger_waits) co_return kube::Result<void>();

    written = sources_behind(plan);
    const std::vector<Edit> repairs = repairs_in(pass.name, plan);
    const PatchSummary summary = summarize(board_, pass.name, plan);
    auto after = co_await send_patch(environment_.client, *node, plan);
    if (after) {
      reporter_.patched(*node, summary, environment_.clock.now() - pass.since);
      reporter_.note_activity(board_, *node, *after, plan);
      for (const Edit& edit : repairs) contests_[pass.name].repaired(edit, environment_.clock.now());
      nodes_.learn(std::make_shared<const api::Node>(std::move(*after)));
      // The board has to see the marks in place, or it would not take their next removal for drift.
      co_await settle_();
      // The watch may have been quicker than the reply, and then no later settlement would tell of this.
      for (const std::string& id : plan.sources) reporter_.announce_activity(board_, id);
      co_return kube::Result<void>();
    }
    reporter_.not_patched(*node, summary, after.error());
    if (!after.error().conflict() || attempt == kPatchAttempts)
      co_return std::unexpected(std::move(after.error()));
    if (auto refreshed = co_await refresh(pass.name); !refreshed) co_return refreshed;
  }
}

/// Puts the server's version of a node in the cache, so that the sources see it before it is planned again.
http::Task<kube::Result<void>> NodeWriter::refresh(std::string name) {
  const auto cached = nodes_.cache().find(name);
  auto live = co_await read_node(environment_.client, name);
  if (!live) co_return std::unexpected(std::move(live.error()));
  // The server has gone back in time, as after an etcd restore, and the watch will never catch up.
  if (cached && informer::is_older(live->resource_version, cached->resource_version) && nodes_.synced()) {
    nodes_.relist();
  }
  nodes_.learn(std::make_shared<const api::Node>(std::move(*live)));
  co_return kube::Result<void>();
}

}  // namespace lbo::nodes
