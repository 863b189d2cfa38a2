#include "operator/runtime/events.hpp"

#include <format>

#include <boost/json/serialize.hpp>

#include "operator/api/text.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::runtime {
namespace {

constexpr kube::Resource kEvents{"events.k8s.io/v1", "events", "Event", true};
constexpr std::size_t kLongestNote = 1024;
constexpr std::size_t kLongestInstance = 128;
constexpr std::size_t kLongestEventNameStart = 200;
constexpr std::size_t kSeriesRemembered = 1000;
constexpr std::chrono::minutes kSeriesLifetime{6};
constexpr int kEventAttempts = 5;

}  // namespace

struct EventRecorder::Series {
  Subject subject;
  std::string type;
  std::string reason;
  std::string note;
  api::Time first_seen;
  api::Time last_seen;
  int count = 0;
  bool queued = false;
  bool stored = false;

  /// The server takes Events about cluster-scoped objects only in `default` and `kube-system`.
  [[nodiscard]] std::string ns() const { return subject.ns.empty() ? "default" : subject.ns; }

  [[nodiscard]] std::string name() const {
    return std::format("{}.{:x}", api::shortened(subject.name, kLongestEventNameStart),
                       first_seen.time_since_epoch().count());
  }

  [[nodiscard]] boost::json::object repeats() const {
    if (count < 2) return {};
    return {{"series", {{"count", count}, {"lastObservedTime", api::format_micro_time(last_seen)}}}};
  }

  [[nodiscard]] boost::json::object event(const std::string& instance) const {
    boost::json::object json = repeats();
    json.insert({
        {"metadata", boost::json::object{{"name", name()}}},
        {"eventTime", api::format_micro_time(first_seen)},
        {"type", type},
        {"reason", reason},
        {"action", "Reconcile"},
        {"note", note},
        {"reportingController", "loadbalance.caicloud.io/lb-operator"},
        {"reportingInstance", instance},
        {"regarding",
         {{"apiVersion", subject.resource.api_version},
          {"kind", subject.resource.kind},
          {"namespace", subject.ns},
          {"name", subject.name},
          {"uid", subject.uid}}},
    });
    return json;
  }
};

std::string Subject::to_string() const {
  return std::format("{} {}{}{}", resource.kind, ns, ns.empty() ? "" : "/", name);
}

EventRecorder::EventRecorder(const http::Executor& executor, kube::Client& client, std::string instance)
    : client_(client), instance_(std::move(instance)), changed_(executor) {
  instance_ = api::bounded_text(instance_, kLongestInstance);
}

void EventRecorder::normal(const Subject& subject, std::string_view reason, std::string_view note) {
  record(subject, "Normal", reason, note);
}

void EventRecorder::warning(const Subject& subject, std::string_view reason, std::string_view note) {
  record(subject, "Warning", reason, note);
}

void EventRecorder::record(const Subject& subject, std::string_view type, std::string_view reason,
                           std::string_view note) {
  if (queue_.size() >= kMaxQueued) {
    log::warn({.reason = "EventDropped"}, "too many Events are waiting to be sent, so some are dropped");
    return;
  }
  if (recent_.size() >= kSeriesRemembered) recent_.clear();
  const api::Time now = std::chrono::system_clock::now();
  std::string text = api::bounded_text(note, kLongestNote);
  std::shared_ptr<Series>& series = recent_[std::format("{} {} {}", subject.uid, reason, text)];
  if (!series || now - series->last_seen > kSeriesLifetime) {
    series = std::make_shared<Series>(subject, std::string(type), std::string(reason), std::move(text), now);
  }
  ++series->count;
  series->last_seen = now;
  if (std::exchange(series->queued, true)) return;
  queue_.push_back(series);
  changed_.notify_all();
}

http::Task<void> EventRecorder::run() {
  while (true) {
    while (queue_.empty()) co_await changed_.wait();
    Series& series = *queue_.front();
    series.queued = false;
    auto sent = co_await send(series);
    for (int attempt = 1; !sent && sent.error().transient() && attempt < kEventAttempts; ++attempt) {
      co_await http::sleep_for(std::chrono::milliseconds(100 << attempt));
      sent = co_await send(series);
    }
    // A 409 means that an attempt whose reply was lost had landed.
    series.stored = sent || sent.error().conflict();
    if (!series.stored && !sent.error().dry_run()) {
      log::warn({.reason = "EventDropped"}, sent.error().message);
    }
    queue_.pop_front();
    changed_.notify_all();
  }
}

http::Task<kube::Result<std::string>> EventRecorder::send(Series& series) {
  const kube::CallOptions options{.detail = kube::Detail::Metadata};
  if (series.stored) {
    auto patched = co_await client_.merge_patch({kEvents, series.ns(), series.name()},
                                                boost::json::serialize(series.repeats()), options);
    if (patched || !patched.error().not_found()) co_return patched;
  }
  co_return co_await client_.post({kEvents, series.ns()}, boost::json::serialize(series.event(instance_)),
                                  options);
}

http::Task<void> EventRecorder::flush(std::chrono::steady_clock::time_point deadline) {
  while (!queue_.empty()) {
    if (!co_await changed_.wait_until(deadline)) break;
  }
}

}  // namespace lbo::runtime
