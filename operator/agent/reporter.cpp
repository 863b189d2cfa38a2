#include "operator/agent/reporter.hpp"

#include "operator/runtime/caches.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::agent {
namespace {

/// Addresses change together, and then cost one write.
constexpr std::chrono::milliseconds kGatherChanges{20};
constexpr std::chrono::seconds kReportRetry{1};
constexpr std::chrono::seconds kReportTimeout{5};
constexpr std::chrono::seconds kFlushTimeout{2};

}  // namespace

Reporter::Reporter(runtime::Environment& environment, const std::string& node)
    : environment_(environment),
      target_{addresses::kReports, environment.own_namespace, addresses::report_name(node)},
      changed_(environment.executor) {
  environment.caches
      .add<addresses::Report>("report", {.target = {target_.resource, target_.ns},
                                         .query = {.field_selector = "metadata.name=" + target_.name}})
      .on_change([this](const informer::Change<addresses::Report>& change) {
        // Someone may have deleted or edited it, or etcd was restored.
        if (change.after && change.after->content() == wanted_) {
          stored_ = wanted_;
        } else if (!change.after || change.after->content() != stored_) {
          stored_.reset();
        }
        changed_.notify_all();
      });
}

void Reporter::set(addresses::NodeReport report) {
  wanted_ = std::move(report);
  if (due()) changed_.notify_all();
}

http::Task<void> Reporter::run() {
  while (true) {
    while (!due()) co_await changed_.wait();
    co_await environment_.clock.sleep_for(kGatherChanges);
    if (!due()) continue;
    addresses::Report report;
    report.ns = target_.ns;
    report.name = target_.name;
    static_cast<addresses::NodeReport&>(report) = *wanted_;
    const auto written =
        co_await environment_.client.apply(target_, report.to_lease(), {.timeout = kReportTimeout});
    if (written) {
      stored_ = report.content();
      changed_.notify_all();
      continue;
    }
    stored_.reset();
    log::warn({.controller = "agent", .reason = "ReportFailed"}, written.error().message + " (retrying)");
    co_await environment_.clock.sleep_for(kReportRetry);
  }
}

http::Task<void> Reporter::flush() {
  const auto deadline = environment_.clock.now() + kFlushTimeout;
  while (due()) {
    if (!co_await environment_.clock.wait_until(changed_, deadline)) break;
  }
}

http::Task<void> Reporter::remove() {
  // Else a write that is under way could make it again.
  set({});
  co_await flush();
  wanted_.reset();
  // If the write did not go through, nor will this, and an empty report does no harm.
  if (stored_) std::ignore = co_await environment_.client.remove(target_, {});
}

}  // namespace lbo::agent
