#include "operator/agent/announce/bgp.hpp"

#include <algorithm>
#include <format>
#include <thread>

#include "operator/agent/announce/bird_supervisor.hpp"
#include "operator/runtime/caches.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::agent {
namespace {

void log_session_change(const addresses::Session& session, const std::vector<addresses::Session>& before) {
  const auto old = std::ranges::find(before, session.neighbor, &addresses::Session::neighbor);
  const bool was_up = old != before.end() && old->established();
  const std::string object = "BGPNeighbor " + session.neighbor;
  if (session.established() && !was_up) {
    log::info({.controller = "bgp", .object = object, .reason = "SessionUp"}, "the session is established");
  } else if (!session.established() && old != before.end() && old->last_error != session.last_error) {
    log::warn({.controller = "bgp", .object = object, .reason = "SessionDown"},
              "the session is down: " + session.last_error);
  }
}

/// Passes the caches' neighbors and the agent's routes to BIRD's thread, which starts with the first
/// neighbor.
class BirdSpeaker final : public BgpSpeaker {
 public:
  BirdSpeaker(runtime::Environment& environment, std::string node, std::vector<net::Cidr> allowed_ranges,
              OnSessions on_sessions)
      : environment_(environment),
        node_(std::move(node)),
        allowed_ranges_(std::move(allowed_ranges)),
        on_sessions_(std::move(on_sessions)),
        peerings_(environment.caches.add<bgp::StoredPeerings>(
            "bgporders", bgp::StoredPeerings::collection(environment.own_namespace))),
        passwords_(environment.caches.add_optional<bgp::Secret>(
            "bgppasswords",
            {.target = {bgp::kSecrets, environment.own_namespace},
             .query = {.field_selector = std::format("metadata.name={}", bgp::kPasswordsName)}})) {
    peerings_.on_change([this](const auto&) { read_neighbors(); });
    passwords_->on_change([this](const auto&) { read_neighbors(); });
  }
  BirdSpeaker(const BirdSpeaker&) = delete;
  BirdSpeaker& operator=(const BirdSpeaker&) = delete;
  ~BirdSpeaker() override { inbox_.put({.stop = true}); }

  void set(std::vector<BgpRoutes> routes) override {
    if (routes == orders_.routes) return;
    orders_.routes = std::move(routes);
    send();
  }

  http::Task<void> stop() override {
    orders_ = {.stop = true};
    inbox_.put(orders_);
    delivery_.cancel();
    if (!thread_.joinable()) co_return;
    auto join = [this] { thread_.join(); };
    co_await http::run_job_in_thread(join);
  }

 private:
  void read_neighbors() {
    const auto stored =
        peerings_.cache().find(std::format("{}/{}", environment_.own_namespace, bgp::kPeeringsName));
    const auto secret =
        passwords_->cache().find(std::format("{}/{}", environment_.own_namespace, bgp::kPasswordsName));
    auto neighbors = neighbors_of(node_, stored ? stored->peerings : std::vector<bgp::Peering>(),
                                  secret ? secret->data : bgp::SecretData());
    if (!std::ranges::all_of(neighbors, [](const WantedNeighbor& one) { return one.password.has_value(); })) {
      passwords_.want();
    }
    if (neighbors == orders_.neighbors) return;
    orders_.neighbors = std::move(neighbors);
    send();
  }

  void send() {
    if (orders_.stop || (!thread_.joinable() && orders_.neighbors.empty())) return;
    inbox_.put(orders_);
    if (thread_.joinable()) return;
    thread_ = std::jthread([this] { supervise_bird(node_, allowed_ranges_, inbox_, outbox_); });
    delivery_ =
        environment_.tasks.spawn(outbox_.deliver([this](BirdReport report) { receive(std::move(report)); }));
  }

  void receive(BirdReport report) {
    if (report.warning != report_.warning)
      log::warn({.controller = "bgp", .reason = "BirdWarning"}, report.warning);
    for (const addresses::Session& session : report.sessions) log_session_change(session, report_.sessions);
    const bool changed = report.sessions != report_.sessions;
    report_ = std::move(report);
    if (changed) on_sessions_(report_.sessions);
  }

  runtime::Environment& environment_;
  const std::string node_;
  const std::vector<net::Cidr> allowed_ranges_;
  OnSessions on_sessions_;
  informer::Informer<bgp::StoredPeerings>& peerings_;
  runtime::OptionalInformer<bgp::Secret> passwords_;
  BirdOrders orders_;
  BirdReport report_;
  Mailbox<BirdOrders> inbox_;
  Mailbox<BirdReport> outbox_;
  http::TaskGroup::Handle delivery_;
  /// Last, so that it is joined before what it uses is destroyed.
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<BgpSpeaker> BgpSpeaker::create(runtime::Environment& environment, const std::string& node,
                                               std::vector<net::Cidr> allowed_ranges,
                                               OnSessions on_sessions) {
  return std::make_unique<BirdSpeaker>(environment, node, std::move(allowed_ranges), std::move(on_sessions));
}

}  // namespace lbo::agent
