#include <algorithm>
#include <format>

#include "informer/pager.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/one_off_patch.hpp"
#include "operator/cli/output.hpp"

namespace lbo::cli {
namespace {

/// A poll needs only `get` on the node, which is all that some bootstrap credentials have.
constexpr std::chrono::milliseconds kRegistrationPoll{250};

/// Adds to the node, with no ledger entry: no source owns the result, so nothing ever releases it.
nodes::Plan plan_role_marks(const api::Node& node, const Options& options) {
  nodes::Plan plan;
  const auto set = [&](nodes::Edit edit) {
    if (edit.before != edit.after) plan.edits.push_back(std::move(edit));
  };
  for (const std::string& role : options.roles) {
    const std::string key = std::string(api::kRoleLabelPrefix) + role;
    if (!node.labels.contains(key)) set({.key = key, .after = ""});
  }
  for (const api::Taint& taint : options.taints) {
    const auto present = std::ranges::find(node.taints, taint.id(), &api::Taint::id);
    set({.kind = nodes::Edit::Kind::Taint,
         .key = taint.key.str(),
         .effect = taint.effect.str(),
         .before = present == node.taints.end() ? std::nullopt : std::optional(present->value.str()),
         .after = taint.value.str()});
  }
  return plan;
}

/// The error says what was waited for.
http::Task<std::expected<api::Node, std::string>> await_registration(kube::Client& client,
                                                                     const Options& options) {
  const auto deadline = std::chrono::steady_clock::now() + options.timeout;
  while (true) {
    const http::Duration left = deadline - std::chrono::steady_clock::now();
    auto node = informer::decode_reply<api::Node>(co_await client.get(
        {.resource = api::kNodes, .name = options.subject},
        {.timeout = std::clamp<http::Duration>(left, std::chrono::seconds(1), std::chrono::seconds(10))}));
    if (node && node->labels.contains(api::kHostnameLabel)) co_return std::move(*node);
    if (!node && !node.error().not_found() && !node.error().transient()) {
      co_return std::unexpected(node.error().message);
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      const std::string awaited = node ? std::format("get its {} label", api::kHostnameLabel)
                                  : node.error().not_found() ? "register"
                                                             : "be read: " + node.error().message;
      co_return std::unexpected(std::format("timed out after {} waiting for node {} to {}",
                                            kube::format_duration(options.timeout), options.subject,
                                            awaited));
    }
    co_await http::sleep_for(std::min<http::Duration>(kRegistrationPoll, left));
  }
}

}  // namespace

http::Task<int> run_mark_node(kube::Client& client, const Options& options) {
  for (auto taint = options.taints.begin(); taint != options.taints.end(); ++taint) {
    const auto twin = std::ranges::find(options.taints.begin(), taint, taint->id(), &api::Taint::id);
    if (*twin != *taint) {
      co_return fail(std::format("--taint: {} is given two values; keep one", taint->id()));
    }
  }
  auto node = co_await await_registration(client, options);
  if (!node) co_return fail(node.error());
  const auto plan = co_await patch_once(
      client, std::move(*node), [&](const api::Node& latest) { return plan_role_marks(latest, options); });
  if (!plan) co_return fail(plan.error().message);
  if (plan->empty()) print_line(std::format("node {}: already marked", options.subject));
  co_return 0;
}

}  // namespace lbo::cli
