#include "operator/agent/announce/bird_supervisor.hpp"

#include <algorithm>
#include <array>

#include "informer/http/event_loop.hpp"
#include "informer/http/signal.hpp"
#include "informer/http/task_group.hpp"
#include "operator/agent/announce/bird_process.hpp"

namespace lbo::agent {
namespace {

/// How often paths are looked up again while a session is down.
constexpr std::chrono::seconds kReplanPeriod{3};
/// BIRD's log tells of every change, so this is only a check that it still answers.
constexpr std::chrono::seconds kQuietPeriod{30};
/// BIRD sends routes a moment after it has been given them, and logs a change of BFD's state before it makes
/// it.
constexpr std::chrono::milliseconds kSecondLook{200};
constexpr std::chrono::seconds kBetweenStarts{1};
constexpr std::array<std::string_view, 4> kWarningTags{"<WARN>", "<ERR>", "<FATAL>", "<BUG>"};

class BirdSupervisor {
 public:
  BirdSupervisor(const http::Executor& executor, std::string node, std::vector<net::Cidr> allowed_ranges,
                 Mailbox<BirdReport>& reports)
      : node_(std::move(node)),
        allowed_ranges_(std::move(allowed_ranges)),
        reports_(reports),
        woken_(executor),
        bird_(executor, [this](std::string_view line) { on_output(line); }),
        tasks_(executor) {}

  http::Task<void> run(Mailbox<BirdOrders>* inbox) {
    tasks_.spawn(inbox->deliver([this](BirdOrders orders) {
      next_orders_ = std::move(orders);
      wake();
    }));
    while (!orders_.stop) {
      pending_ = false;
      const http::Duration pause = co_await step();
      if (!pending_ && !orders_.stop) co_await woken_.wait_until(Clock::now() + pause);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  void wake() {
    pending_ = true;
    woken_.notify_all();
  }

  void on_output(std::string_view line) {
    for (const std::string_view tag : kWarningTags) {
      if (line.contains(tag)) warning_ = line.substr(line.find(tag));
    }
    has_logged_ = true;
    wake();
  }

  /// Returns how long the next step can wait.
  http::Task<http::Duration> step() {
    if (next_orders_) {
      if (next_orders_->neighbors != orders_.neighbors) planned_at_.reset();
      orders_ = *std::exchange(next_orders_, std::nullopt);
      configured_ = false;
    }
    if (!planned_at_ || (!all_well() && Clock::now() >= *planned_at_ + kReplanPeriod)) replan();
    if (orders_.stop || plan_.sessions.empty()) {
      co_await bird_.stop();
      if (!orders_.stop) publish({});
      co_return all_well() ? kQuietPeriod : kReplanPeriod;
    }

    const bool changes = !configured_ || !bird_.running();
    std::expected<void, std::string> done;
    if (changes) done = co_await configure();
    std::vector<ObservedSession> observed;
    for (const BirdSession& session : plan_.sessions) {
      if (done) {
        observed.push_back(co_await observe(session));
      } else {
        observed.push_back({.protocol = {.last_error = done.error()}});
      }
    }
    publish(observed);
    if (!done) {
      co_await http::sleep_for(kBetweenStarts);
      co_return http::Duration();
    }
    if (std::exchange(has_logged_, false) || changes) co_return kSecondLook;
    co_return all_well() ? kQuietPeriod : kReplanPeriod;
  }

  [[nodiscard]] bool all_well() const {
    return planned_at_ && plan_.without_bfd.empty() &&
           std::ranges::all_of(report_.sessions, &addresses::Session::established);
  }

  void replan() {
    const bool has_bfd_ports =
        bird_.running() && std::ranges::any_of(plan_.sessions, [](const BirdSession& one) {
          return one.settings.bfd.has_value();
        });
    const auto routes = read_main_routes();
    if (!routes) {
      // A dump fails when the table changes under it. The sessions that run must outlast that.
      warning_ = routes.error();
      planned_at_.reset();
      return;
    }
    planned_at_ = Clock::now();
    SessionPlan plan = plan_sessions(
        orders_.neighbors, [&](const bgp::SessionSettings& settings) { return find_path(settings, *routes); },
        has_bfd_ports || are_bfd_ports_free());
    if (plan != plan_) configured_ = false;
    plan_ = std::move(plan);
  }

  http::Task<std::expected<void, std::string>> configure() {
    if (!bird_.running()) {
      if (std::ranges::any_of(report_.sessions, &addresses::Session::established)) {
        publish(std::vector(plan_.sessions.size(), ObservedSession{.protocol = {.last_error = kBirdEnded}}));
      }
      co_await http::sleep_for(started_at_ + kBetweenStarts - Clock::now());
      started_at_ = Clock::now();
    }
    auto done = co_await bird_.configure(bird_config(node_, plan_.sessions, orders_.routes, allowed_ranges_));
    configured_ = done.has_value();
    co_return done;
  }

  http::Task<ObservedSession> observe(BirdSession session) {
    const auto protocol = co_await bird_.ask("show protocols all " + protocol_name(session.neighbor));
    if (!protocol) co_return ObservedSession{.protocol = {.last_error = protocol.error()}};
    ObservedSession observed{.protocol = read_protocol_status(*protocol)};
    if (session.settings.bfd) {
      const auto sessions = co_await bird_.ask("show bfd sessions");
      observed.bfd = read_bfd_state(sessions.value_or(""), session.path.neighbor);
    }
    co_return observed;
  }

  void publish(const std::vector<ObservedSession>& observed) {
    BirdReport report{session_reports(plan_, observed, orders_.routes, report_.sessions), warning_};
    if (report == report_) return;
    report_ = std::move(report);
    reports_.put(report_);
  }

  std::string node_;
  std::vector<net::Cidr> allowed_ranges_;
  Mailbox<BirdReport>& reports_;
  /// Orders that arrive in the middle of a step wait here for the next.
  std::optional<BirdOrders> next_orders_;
  BirdOrders orders_;
  SessionPlan plan_;
  std::optional<Clock::time_point> planned_at_;
  Clock::time_point started_at_;
  /// BIRD has `plan_` and the routes of `orders_`.
  bool configured_ = false;
  bool pending_ = false;
  bool has_logged_ = false;
  std::string warning_;
  BirdReport report_;
  http::Signal woken_;
  BirdProcess bird_;
  http::TaskGroup tasks_;
};

}  // namespace

void supervise_bird(const std::string& node, const std::vector<net::Cidr>& allowed_ranges,
                    Mailbox<BirdOrders>& orders, Mailbox<BirdReport>& reports) {
  http::EventLoop loop;
  BirdSupervisor supervisor(loop.executor(), node, allowed_ranges, reports);
  loop.finish(supervisor.run(&orders));
}

}  // namespace lbo::agent
