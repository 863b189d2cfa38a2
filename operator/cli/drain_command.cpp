#include <algorithm>
#include <format>

#include "informer/pager.hpp"
#include "operator/addresses/api/orders.hpp"
#include "operator/api/text.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/one_off_patch.hpp"
#include "operator/cli/output.hpp"
#include "operator/forecast/holdings.hpp"
#include "operator/loadbalancer/node_health.hpp"
#include "operator/nodes/patch.hpp"
#include "operator/pods/pod.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::cli {
namespace {

constexpr std::chrono::milliseconds kDrainPoll{500};

nodes::Plan plan_drain_label(const api::Node& node, bool wanted) {
  nodes::Plan plan;
  const auto present = node.labels.find(api::kDrainLabel);
  if (loadbalancer::asks_for_drain(present) == wanted) return plan;
  nodes::Edit& edit = plan.edits.emplace_back(nodes::Edit{.key = std::string(api::kDrainLabel)});
  if (present) edit.before = std::string(*present);
  if (wanted) edit.after = "true";
  return plan;
}

/// The operator keeps a former holder among a group's peers until its last connection has ended.
std::optional<std::string> part_in(const addresses::Orders& orders, const std::string& node) {
  std::vector<std::string> held;
  bool is_peer = false;
  for (const addresses::Group& group : orders.groups) {
    is_peer = is_peer || group.peer(node) != nullptr;
    if (!std::ranges::contains(group.holders, node)) continue;
    for (const net::Ip& address : group.addresses) held.push_back(address.to_string());
  }
  if (!held.empty()) return "it holds " + api::sample_of(held);
  if (is_peer) return "it may carry connections of " + orders.balancer;
  return std::nullopt;
}

/// What still ties the node to a load balancer.
http::Task<kube::Result<std::vector<std::string>>> remaining_ties(kube::Client& client,
                                                                  const Options& options) {
  const auto node = co_await nodes::read_node(client, options.subject);
  if (!node) co_return std::unexpected(node.error());
  std::vector<std::string> ties;
  for (const auto& [key, value] : node->labels) {
    if (api::is_reserved(key.view()) && key.view() != api::kAgentLabel)
      ties.push_back(std::format("it is a member of {}", api::mark_in(key.view())));
  }
  const auto orders =
      co_await forecast::read_orders(client, options.namespace_given ? options.own_namespace : "");
  if (!orders) co_return std::unexpected(orders.error());
  for (const addresses::Orders& one : orders->all) {
    if (auto part = part_in(one, node->name)) ties.push_back(std::move(*part));
  }
  // The pods of a node that is down stay Terminating until it is back.
  if (!node->ready) co_return ties;
  const auto running = co_await informer::list_all<pods::Pod>(
      client, {.target = {api::kPods},
               .query = {.label_selector = proxy::our_label_selector(),
                         .field_selector = "spec.nodeName=" + node->name}});
  if (!running) co_return std::unexpected(running.error());
  for (const pods::PodPtr& pod : *running) {
    if (pod->controlled_by(api::kDaemonSets) && !pod->state.finished())
      ties.push_back(std::format("its proxy {} has not stopped", pod->key()));
  }
  co_return ties;
}

http::Task<int> await_drained(kube::Client& client, const Options& options) {
  const auto deadline = std::chrono::steady_clock::now() + options.drain_timeout;
  std::string shown;
  while (true) {
    const auto ties = co_await remaining_ties(client, options);
    if (!ties && !ties.error().transient()) co_return fail(ties.error().message);
    if (ties && ties->empty()) break;
    const std::string awaited = ties ? api::sample_of(*ties, "; ") : ties.error().message;
    if (std::chrono::steady_clock::now() >= deadline) {
      co_return fail(std::format(
          "node {0} is not drained after {1}: {2}. A load balancer keeps the last node that serves it; "
          "`lb-operator explain {0}` says why it stays, and `lb-operator drain --undo {0}` calls the drain "
          "off",
          options.subject, kube::format_duration(options.drain_timeout), awaited));
    }
    if (std::exchange(shown, awaited) != awaited)
      print_line(std::format("node {}: waiting, as {}", options.subject, awaited));
    co_await http::sleep_for(kDrainPoll);
  }
  print_line(std::format("node {}: drained", options.subject));
  co_return 0;
}

}  // namespace

http::Task<int> run_drain(kube::Client& client, const Options& options) {
  auto node = co_await nodes::read_node(client, options.subject);
  if (!node && node.error().not_found())
    co_return fail(std::format("node {} not found; `kubectl get nodes` lists them", options.subject));
  if (!node) co_return fail(node.error().message);
  const auto plan = co_await patch_once(client, std::move(*node), [&](const api::Node& latest) {
    return plan_drain_label(latest, !options.undo);
  });
  if (!plan) co_return fail(plan.error().message);
  if (options.undo && plan->empty()) print_line(std::format("node {}: was not drained", options.subject));
  if (options.undo || options.dry_run) co_return 0;
  co_return co_await await_drained(client, options);
}

}  // namespace lbo::cli
