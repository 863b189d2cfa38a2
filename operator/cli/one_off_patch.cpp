#include "operator/cli/one_off_patch.hpp"

#include <format>

#include "operator/cli/output.hpp"
#include "operator/nodes/patch.hpp"

namespace lbo::cli {
namespace {

constexpr int kOneOffAttempts = 30;
constexpr std::chrono::milliseconds kOneOffBackoffStep{10};

void print_patch(const std::string& node, const nodes::Plan& plan, bool sent) {
  std::string line = std::format("node {}:", node);
  for (const nodes::Edit& edit : plan.edits) line += " " + edit.to_string();
  if (plan.ledger) line += std::format(" -annotation {}", api::kLedgerAnnotation);
  print_line(line + (sent ? "" : " [dry run, not sent]"));
}

}  // namespace

http::Task<kube::Result<nodes::Plan>> patch_once(kube::Client& client, api::Node node,
                                                 std::function<nodes::Plan(const api::Node&)> plan_for) {
  for (int attempt = 1;; ++attempt) {
    nodes::Plan plan = plan_for(node);
    if (plan.empty()) co_return plan;
    auto sent = co_await nodes::send_patch(client, node, plan);
    if (sent || sent.error().dry_run()) {
      print_patch(node.name, plan, sent.has_value());
      co_return plan;
    }
    if (attempt == kOneOffAttempts || !(sent.error().conflict() || sent.error().transient())) {
      co_return std::unexpected(std::move(sent.error()));
    }
    co_await http::sleep_for(kOneOffBackoffStep * (attempt - 1));
    auto live = co_await nodes::read_node(client, node.name);
    if (!live && !live.error().transient()) co_return std::unexpected(std::move(live.error()));
    if (live) node = std::move(*live);
  }
}

}  // namespace lbo::cli
