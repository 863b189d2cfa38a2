#include "operator/bgp/neighbor_controller.hpp"

#include "operator/runtime/metrics.hpp"

namespace lbo::bgp {
namespace {

constexpr runtime::Metrics::Name kSessionUp{"lb_operator_bgp_session_up",
                                            "1 if the node's session with the BGPNeighbor is established."};
constexpr runtime::Metrics::Name kSessionPrefixes{"lb_operator_bgp_session_prefixes",
                                                  "Routes that the node announces to the BGPNeighbor."};

std::vector<std::string> speakers_of(const std::shared_ptr<const addresses::StoredOrders>& stored) {
  std::vector<std::string> nodes;
  if (!stored || !stored->orders || !stored->orders->bgp) return nodes;
  for (const addresses::Member& member : stored->orders->members) nodes.push_back(member.node);
  return nodes;
}

}  // namespace

NeighborController::NeighborController(runtime::Environment& environment, bool agent_enabled)
    : environment_(environment),
      neighbors_(environment.caches.add_optional<Neighbor>("bgpneighbors", {.target = {kNeighbors}})),
      nodes_(environment.caches.add<api::Node>("nodes",
                                               {.target = {api::kNodes}, .page_size = api::kNodePageSize})),
      statuses_(environment, kNeighbors, *neighbors_),
      // One worker, since every neighbor's turn writes the same two objects.
      controller_(environment, statuses_.name(), kNeighbors.kind, 1,
                  [this](const workqueue::Queue::Item& item) { return reconcile(item.key()); }) {
  neighbors_->on_change(
      [this](const informer::Change<Neighbor>& change) { controller_.enqueue(change.latest().name); });
  neighbors_.on_availability([this] { enqueue_all(); });
  neighbors_.want();
  if (agent_enabled) watch_agents();
}

void NeighborController::watch_agents() {
  runtime::Caches& caches = environment_.caches;
  const auto labelled = [this](const kube::Resource& kind, std::string_view selector) {
    return informer::Collection{.target = {kind, environment_.own_namespace},
                                .query = {.label_selector = std::string(selector)}};
  };
  orders_ = &caches.add<addresses::StoredOrders>("agentorders",
                                                 labelled(api::kConfigMaps, addresses::kOrdersLabel));
  orders_->on_change([this](const informer::Change<addresses::StoredOrders>& change) {
    if (speakers_of(change.before) != speakers_of(change.after)) enqueue_all();
  });
  caches.add<addresses::Report>("agentreports", labelled(addresses::kReports, addresses::kReportKey))
      .on_change([this](const informer::Change<addresses::Report>& change) {
        agents_.note(change);
        if (!change.before || !change.after || change.before->sessions != change.after->sessions)
          enqueue_all();
      });
  caches.add<pods::Pod>("agentpods", labelled(api::kPods, addresses::kAgentPodSelector))
      .on_change([this](const informer::Change<pods::Pod>& change) {
        agents_.note(change);
        enqueue_all();
      });
  writer_.emplace(environment_).informer().on_change([this](const auto&) { enqueue_all(); });
  nodes_.on_change([this](const informer::Change<api::Node>& change) {
    const auto& [before, after] = change;
    if (!before || !after || before->labels != after->labels || before->ready != after->ready) enqueue_all();
  });
}

void NeighborController::enqueue_all() {
  for (const auto& neighbor : neighbors_->cache().all()) controller_.enqueue(neighbor->name);
  if (!writer_) return;
  // These include neighbors that were deleted while no operator ran.
  for (const Peering& peering : writer_->stored().peerings) controller_.enqueue(peering.neighbor);
}

http::Task<runtime::Outcome> NeighborController::reconcile(std::string name) {
  // An incomplete cache would end sessions.
  if (!neighbors_.available()) co_return runtime::Settled{};
  const auto written = co_await write_orders();
  const auto neighbor = neighbors_->cache().find(name);
  runtime::Outcome outcome = runtime::Settled{};
  if (!neighbor || neighbor->deleting) {
    statuses_.forget(name);
    export_metrics(name, {});
  } else if (const auto wait = statuses_.wait_before_write(name, false)) {
    outcome = runtime::CheckAgain{*wait};
  } else {
    const Peering* const peering = plan_.find(name);
    const Sessions sessions =
        peering == nullptr
            ? Sessions()
            : sessions_of(*peering, [this](const std::string& node) { return live_report(node); });
    export_metrics(name, sessions);
    auto fault = fault_of(*neighbor);
    const bool frozen = fault && peering != nullptr;
    if (!fault && !written) fault = api::Verdict{false, "WriteFailed", written.error().message};
    outcome = co_await statuses_.write(*neighbor, status_of(sessions, fault), frozen);
    if (written && *written && neighbor->password) controller_.enqueue_after(name, **written);
  }
  if (!written) co_return runtime::Retry{written.error()};
  co_return outcome;
}

http::Task<kube::Result<std::optional<http::Duration>>> NeighborController::write_orders() {
  if (!writer_) co_return std::nullopt;
  std::map<std::string, PasswordRef> refs;
  boost::json::array owners;
  // A copy, since the cache may change while the passwords are read.
  const informer::Indexer<Neighbor> neighbors = neighbors_->cache();
  for (const auto& neighbor : neighbors.all()) {
    if (neighbor->password && !neighbor->invalid) refs.emplace(neighbor->name, *neighbor->password);
    owners.emplace_back(boost::json::object{{"apiVersion", kNeighbors.api_version},
                                            {"kind", kNeighbors.kind},
                                            {"name", neighbor->name},
                                            {"uid", neighbor->uid}});
  }
  const auto read_again = co_await writer_->read_passwords(std::move(refs));
  if (!read_again) co_return read_again;
  plan_ =
      plan(neighbors, writer_->passwords(), speakers_in(orders_->cache()), nodes_.cache(), writer_->stored());
  const auto written = co_await writer_->write(plan_, std::move(owners));
  if (!written) co_return std::unexpected(written.error());
  co_return read_again;
}

const addresses::NodeReport* NeighborController::live_report(const std::string& node) const {
  const auto found = nodes_.cache().find(node);
  return found && found->ready ? agents_.report(node) : nullptr;
}

std::optional<api::Verdict> NeighborController::fault_of(const Neighbor& neighbor) const {
  if (neighbor.invalid) return api::Verdict{false, "InvalidSpec", *neighbor.invalid};
  if (!writer_) {
    return api::Verdict{false, "AgentDisabled",
                        "BGP needs the agent; set the chart's agent.enabled and agent.allowedRanges"};
  }
  const auto password = writer_->passwords().find(neighbor.name);
  if (password == writer_->passwords().end() || password->second) return std::nullopt;
  return api::Verdict{false, "PasswordUnreadable", password->second.error()};
}

void NeighborController::export_metrics(const std::string& neighbor, const Sessions& sessions) {
  const auto labels = [&](const std::string& node) {
    return runtime::MetricLabels{{"neighbor", neighbor}, {"node", node}};
  };
  for (const std::string& node : exported_[neighbor]) {
    if (sessions.contains(node)) continue;
    for (const auto& metric : {kSessionUp, kSessionPrefixes})
      environment_.metrics.remove_gauge(metric, labels(node));
  }
  exported_.erase(neighbor);
  for (const auto& [node, session] : sessions) {
    environment_.metrics.gauge(kSessionUp, labels(node)).Set(session.established() ? 1 : 0);
    environment_.metrics.gauge(kSessionPrefixes, labels(node)).Set(static_cast<double>(session.prefixes));
    exported_[neighbor].insert(node);
  }
}

}  // namespace lbo::bgp
