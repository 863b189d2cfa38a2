#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include <gmock/gmock.h>

#include "tests/unit/agent/client.hpp"

// --gtest_random_seed=N gives other histories, and --gtest_shuffle --gtest_repeat=N many.
namespace lbo::agent {
namespace {

using namespace std::chrono_literals;
using addresses::PeerState;

unsigned seed_of(unsigned history) {
  const int seed =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : GTEST_FLAG_GET(random_seed);
  return static_cast<unsigned>(seed) * 100 + history;
}

/// Makes planned changes under a client that is always sending.
class PlannedChanges {
 public:
  explicit PlannedChanges(const Site::Settings& settings) : site_(settings) {
    site_.group().addresses = {site_.vip(0), site_.vip(1), site_.vip(2)};
    site_.publish();
    site_.run_for(2s);
    site_.longest_orders_delay = 300ms;
    site_.longest_kernel_delay = 20ms;
    site_.longest_delay = 2ms;
    site_.on_path_change = [this] { check_open_connections(); };
    pass(100ms);
  }

  void change() {
    static constexpr std::array kChanges{
        std::pair("upgrade", &PlannedChanges::upgrade),     std::pair("rollout", &PlannedChanges::roll_out),
        std::pair("cordon", &PlannedChanges::cordon),       std::pair("replace", &PlannedChanges::replace),
        std::pair("rebalance", &PlannedChanges::rebalance), std::pair("regroup", &PlannedChanges::regroup)};
    const auto& [name, function] = kChanges.at(site_.below(kChanges.size()));
    const std::size_t n = site_.below(static_cast<unsigned>(site_.nodes.size()));
    history_ += std::format("{} {}, ", name, n);
    (this->*function)(n);
    pass(std::chrono::milliseconds(site_.below(600)));
  }

  void finish() {
    pass(1s);
    EXPECT_EQ(client_.connect(site_.vip()), Fate::Served) << history_;
    EXPECT_EQ(client_.send_all()[Fate::Served], client_.open()) << history_;
    EXPECT_EQ(harm_, "") << history_;
  }

 private:
  void note(std::string_view what) {
    if (harm_.empty()) harm_ = std::format("{}, after: {}", what, history_);
  }

  void check_open_connections() {
    const std::map<Fate, int> fates = client_.send_all();
    if (fates.contains(Fate::Reset)) note("a connection was reset");
    if (fates.contains(Fate::Bounced)) note("a packet bounced");
  }

  /// A lost SYN is sent again, so a new connection may be lost once.
  void pass(Duration duration) {
    for (const Instant end = site_.now + duration; site_.now < end; site_.run_for(100ms)) {
      const Fate fate = client_.connect(site_.vip(site_.below(3)));
      if (fate == Fate::Reset || fate == Fate::Bounced) note("a new connection failed");
      if (std::exchange(last_, fate) == Fate::Lost && fate == Fate::Lost) note("new connections were lost");
      if (client_.open() > 12) client_.close_on(site_.below(static_cast<unsigned>(site_.nodes.size())));
    }
  }

  void await(const std::function<bool()>& condition) {
    for (int tries = 0; !condition(); ++tries) {
      if (tries == 100) return note("a change never ended");
      pass(100ms);
    }
  }

  /// The operator goes on to the next member once this one has reported.
  void start_and_await(std::size_t n) {
    site_.nodes[n].report.reset();
    site_.start(n);
    await([&] { return !site_.nodes[n].agent->unready(); });
  }

  void await_fit(std::size_t n) {
    await([&] {
      const auto& report = site_.nodes[n].report;
      return report && std::ranges::all_of(report->groups, &addresses::GroupReport::fit);
    });
  }

  void upgrade(std::size_t n) {
    site_.stop(n, StopReason::NodeSelected);
    await([&] { return !site_.nodes[n].agent; });
    pass(std::chrono::milliseconds(site_.below(1500)));
    start_and_await(n);
  }

  void roll_out(std::size_t n) {
    site_.set_state(n, PeerState::Joining);
    pass(2s);
    client_.close_on(n);
    site_.set_proxy(n, false);
    pass(300ms);
    site_.set_proxy(n, true);
    site_.set_state(n, PeerState::Serving);
    await_fit(n);
  }

  void cordon(std::size_t n) {
    site_.set_state(n, PeerState::Leaving);
    pass(std::chrono::milliseconds(site_.below(800)));
    site_.set_state(n, PeerState::Serving);
  }

  /// The node leaves the pool, and joins it again.
  void replace(std::size_t n) {
    site_.set_state(n, PeerState::Released);
    site_.stop(n, site_.below(2) == 0 ? StopReason::Denied : StopReason::NodeUnselected);
    pass(1s);
    site_.nodes[n].stop_answer = StopReason::NodeUnselected;
    pass(1s);
    client_.close_on(n);
    await([&] { return !site_.nodes[n].agent; });
    site_.set_state(n, PeerState::Joining);
    start_and_await(n);
    site_.set_state(n, PeerState::Serving);
    await_fit(n);
  }

  void rebalance(std::size_t n) {
    addresses::Group& group =
        site_.orders.groups[site_.below(static_cast<unsigned>(site_.orders.groups.size()))];
    if (group.active_active || std::ranges::contains(group.holders, site_.nodes[n].name)) return;
    group.move_to = site_.nodes[n].name;
    site_.publish();
  }

  /// The last address of the first group gets a group of its own, or comes back.
  void regroup(std::size_t n) {
    std::vector<addresses::Group>& groups = site_.orders.groups;
    if (groups.size() == 2) {
      groups[0].addresses.append_range(groups[1].addresses);
      groups.pop_back();
    } else {
      addresses::Group part = groups[0];
      part.id = std::format("part-{}", site_.orders.generation);
      part.addresses = {groups[0].addresses.back()};
      part.move_to = part.active_active ? "" : site_.nodes[n].name;
      groups[0].addresses.pop_back();
      groups.push_back(std::move(part));
    }
    site_.publish();
    // The operator regroups only what is settled.
    pass(2s);
  }

  Site site_;
  SiteClient client_{site_};
  Fate last_ = Fate::Served;
  std::string history_;
  std::string harm_;
};

TEST(Simulation, NoPlannedChangeBreaksAConnectionInAnyMode) {
  for (unsigned history = 0; history < 4; ++history) {
    const unsigned seed = seed_of(history);
    const Site::Settings settings{.nodes = 2 + seed % 3,
                                  .v6 = seed % 7 < 3,
                                  .bgp = history / 2 == 1,
                                  .active_active = history % 2 == 1,
                                  .seed = seed};
    SCOPED_TRACE(std::format("history {}: {} nodes, BGP {}, ActiveActive {}", seed, settings.nodes,
                             settings.bgp, settings.active_active));
    PlannedChanges changes(settings);
    for (int change = 0; change < 6; ++change) changes.change();
    changes.finish();
  }
}

void disturb(Site& site) {
  const std::size_t n = site.below(static_cast<unsigned>(site.nodes.size()));
  Site::Node& node = site.nodes[n];
  const std::array<std::function<void()>, 12> faults{
      [&] { node.side = static_cast<int>(site.below(3)); },
      [&] { node.paused_until = site.now + std::chrono::milliseconds(site.below(800)); },
      [&] { node.drops_vrrp = !node.drops_vrrp; },
      [&] { node.deaf = !node.deaf; },
      [&] { site.kill(n); },
      [&] { site.power_off(n); },
      [&] { site.stop(n, StopReason::NoAnswer); },
      [&] { site.start(n); },
      [&] { site.set_proxy(n, !node.proxy_serves); },
      [&] { site.set_state(n, static_cast<PeerState>(site.below(3))); },
      [&] { site.loss_percent = site.below(60); },
      [&] { site.longest_delay = std::chrono::milliseconds(1 + site.below(150)); }};
  faults.at(site.below(faults.size()))();
  site.run_for(std::chrono::milliseconds(site.below(400)));
}

TEST(Simulation, OnceFaultsEndOneOfTheFittestHoldsAndTheClientKnowsIt) {
  for (unsigned history = 0; history < 4; ++history) {
    const unsigned seed = seed_of(history);
    SCOPED_TRACE(std::format("history {}", seed));
    Site site({.nodes = 2 + seed % 3, .v6 = seed % 2 == 1, .seed = seed});
    site.run_for(1500ms);
    for (int fault = 0; fault < 12; ++fault) disturb(site);

    site.loss_percent = 0;
    site.longest_delay = 200us;
    site.run_for(1200ms);
    for (std::size_t n = 0; n < site.nodes.size(); ++n) {
      Site::Node& node = site.nodes[n];
      node.side = 0;
      node.drops_vrrp = node.deaf = false;
      if (!node.agent) site.start(n);
    }
    site.run_for(3s);
    const auto fitness = [&](const Site::Node& node) {
      return node.agent->groups().begin()->second.fitness();
    };
    const std::vector<std::size_t> holders = site.announcers(site.vip());
    ASSERT_EQ(holders.size(), 1U);
    EXPECT_EQ(fitness(site.nodes[holders[0]]), std::ranges::max(site.nodes | std::views::transform(fitness)));

    // If every announcement was lost, the slow ones mend it.
    const int takeovers = site.takeovers();
    EXPECT_TRUE(site.run_until([&] { return site.client_cache[site.vip()] == holders[0]; }, 11s));
    site.run_for(500ms);
    EXPECT_EQ(site.takeovers(), takeovers);
  }
}

}  // namespace
}  // namespace lbo::agent
