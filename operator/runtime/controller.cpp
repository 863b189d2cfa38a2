#include "operator/runtime/controller.hpp"

#include <algorithm>
#include <format>
#include <numeric>

#include "operator/runtime/caches.hpp"
#include "operator/runtime/log.hpp"
#include "operator/runtime/metrics.hpp"

namespace lbo::runtime {
namespace {

// Shorter than client-go's 1000 s: once a fault is mended, nothing else wakes the keys that it failed.
constexpr workqueue::RetryPolicy kRetryPolicy{.longest_delay = std::chrono::seconds(15),
                                              .retries_per_second = 50};

const std::vector<double>& queue_buckets() {
  static const std::vector<double> buckets{1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1, 10, 100, 1000};
  return buckets;
}

}  // namespace

/// The series that controller-runtime has for a controller and its queue.
class Controller::Meters final : public workqueue::Observer {
 public:
  Meters(Metrics& metrics, const std::string& name, int workers)
      : metrics_(metrics), controller_{{"controller", name}}, queue_{{"controller", name}, {"name", name}} {
    for (const char* result : {"success", "error", "requeue", "requeue_after"}) {
      results_[result] =
          &metrics.counter({"controller_runtime_reconcile_total", "Reconciliations by result."},
                           {{"controller", name}, {"result", result}});
    }
    metrics.gauge({"controller_runtime_max_concurrent_reconciles", "Workers of the controller."}, controller_)
        .Set(workers);
  }

  void added() override { adds_.Increment(); }
  void retried() override { retries_.Increment(); }
  void started(workqueue::Duration waited) override { queue_duration_.Observe(to_seconds(waited)); }
  void finished(workqueue::Duration worked) override {
    work_duration_.Observe(to_seconds(worked));
    reconcile_time_.Observe(to_seconds(worked));
  }

  void count(std::string_view result) {
    results_.at(result)->Increment();
    if (result == "error") errors_.Increment();
  }

  void count_blocked() {
    count("error");
    terminal_errors_.Increment();
  }

  void refresh(const workqueue::Queue& queue) {
    // As in controller-runtime, a higher number goes first.
    for (const auto& [priority, number] : {std::pair(Priority::Urgent, "0"), std::pair(Priority::Bulk, "-50"),
                                           std::pair(Priority::Backlog, "-100")}) {
      MetricLabels labels = queue_;
      labels["priority"] = number;
      metrics_.gauge({"workqueue_depth", "Keys that wait for a worker."}, labels)
          .Set(static_cast<double>(queue.depth(priority)));
    }
    const auto running = queue.running_times();
    metrics_.gauge({"controller_runtime_active_workers", "Workers that are reconciling."}, controller_)
        .Set(static_cast<double>(running.size()));
    metrics_.gauge({"workqueue_unfinished_work_seconds", "Time spent on work that is still running."}, queue_)
        .Set(to_seconds(std::reduce(running.begin(), running.end())));
    metrics_.gauge({"workqueue_longest_running_processor_seconds", "Age of the oldest running work."}, queue_)
        .Set(running.empty() ? 0 : to_seconds(std::ranges::max(running)));
  }

 private:
  Metrics& metrics_;
  MetricLabels controller_;
  MetricLabels queue_;
  std::map<std::string_view, prometheus::Counter*> results_;
  prometheus::Counter& adds_ = metrics_.counter({"workqueue_adds_total", "Keys added to the queue."}, queue_);
  prometheus::Counter& retries_ = metrics_.counter({"workqueue_retries_total", "Keys retried."}, queue_);
  prometheus::Counter& errors_ = metrics_.counter(
      {"controller_runtime_reconcile_errors_total", "Reconciliations that failed."}, controller_);
  prometheus::Counter& terminal_errors_ = metrics_.counter(
      {"controller_runtime_terminal_reconcile_errors_total", "Failures that are not retried."}, controller_);
  prometheus::Histogram& queue_duration_ = metrics_.histogram(
      {"workqueue_queue_duration_seconds", "How long a key waited for a worker."}, queue_, queue_buckets());
  prometheus::Histogram& work_duration_ = metrics_.histogram(
      {"workqueue_work_duration_seconds", "How long the work on a key took."}, queue_, queue_buckets());
  prometheus::Histogram& reconcile_time_ = metrics_.histogram(
      {"controller_runtime_reconcile_time_seconds", "How long a reconciliation took."}, controller_);
};

Controller::Controller(Environment& environment, std::string name, std::string_view kind, int workers,
                       Reconcile reconcile)
    : environment_(environment),
      name_(std::move(name)),
      kind_(kind),
      workers_(workers),
      reconcile_(std::move(reconcile)),
      meters_(std::make_unique<Meters>(environment.metrics, name_, workers)),
      queue_([&clock = environment.clock] { return clock.now(); }, kRetryPolicy, meters_.get()),
      changed_(environment.executor) {
  environment.controllers.push_back(this);
  environment.metrics.before_scrape([this] { meters_->refresh(queue_); });
}

Controller::~Controller() = default;

void Controller::start() {
  if (std::exchange(started_, true)) return;
  queue_.on_wake([this] { changed_.notify_all(); });
  environment_.tasks.spawn(dispatch());
}

void Controller::stop() {
  queue_.shut_down();
  changed_.notify_all();
}

http::Task<bool> Controller::stopped(std::chrono::steady_clock::time_point deadline) {
  while (busy_ > 0) {
    if (!co_await changed_.wait_until(deadline)) break;
  }
  co_return busy_ == 0;
}

http::Task<void> Controller::dispatch() {
  // A key that needs no write ends without ever waiting, so a long queue would keep the thread.
  http::TimeSlice slice;
  while (!queue_.is_shut_down()) {
    if (!environment_.caches.trusted()) {
      co_await environment_.caches.until_trusted();
    } else if (busy_ == workers_) {
      co_await changed_.wait();
    } else if (auto item = queue_.take()) {
      ++busy_;
      environment_.tasks.spawn(work(std::move(*item)));
      if (slice.spent()) co_await slice.yield();
      continue;
    } else {
      co_await environment_.clock.wait_until(changed_, queue_.next_due().value_or(Clock::TimePoint::max()));
    }
    slice = {};
  }
}

http::Task<void> Controller::work(workqueue::Queue::Item item) {
  Outcome outcome;
  try {
    outcome = co_await reconcile_(item);
  } catch (const std::exception& bug) {
    // An exception from one object's reconcile must not stop the controller.
    outcome = Retry{{.message = std::format("internal error: {}", bug.what())}};
  }
  --busy_;
  changed_.notify_all();
  co_await http::throw_if_cancelled();
  conclude(item.key(), outcome);
}

void Controller::log_failure(const std::string& key, std::string_view reason,
                             const std::string& message) const {
  const std::string object = std::format("{} {}", kind_, key);
  const std::string_view node = kind_ == "Node" ? key : std::string_view();
  log::warn({name_, object, node, reason}, message);
}

void Controller::conclude(const std::string& key, const Outcome& outcome) {
  if (const auto* const retry = std::get_if<Retry>(&outcome); retry != nullptr && !retry->cause.dry_run()) {
    if (retry->cause.kind == kube::Error::Kind::Fenced && !environment_.caches.trusted()) {
      // Nothing is wrong with this key, and the queue waits until the caches are trusted again.
      meters_->count("requeue");
      queue_.add(key);
      return;
    }
    log_failure(key, "ReconcileFailed", retry->cause.message + " (retrying)");
    meters_->count("error");
    queue_.retry(key);
    return;
  }
  queue_.forget(key);
  if (const auto* const blocked = std::get_if<Blocked>(&outcome)) {
    log_failure(key, "ReconcileBlocked", blocked->cause.message);
    meters_->count_blocked();
    return;
  }
  const auto* const again = std::get_if<CheckAgain>(&outcome);
  meters_->count(again != nullptr ? "requeue_after" : "success");
  if (again != nullptr) queue_.add_after(key, again->after);
}

}  // namespace lbo::runtime
