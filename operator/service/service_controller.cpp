#include "operator/service/service_controller.hpp"

#include <algorithm>

#include "informer/pager.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::service {
namespace {

using addresses::ServicesState;

/// A pass or a review takes time in proportion to the Services, so a burst of changes shares one.
constexpr std::chrono::milliseconds kReviewDelay{100};
/// Another controller that gives out addresses would otherwise draw writes without end.
constexpr int kMostRewrites = 5;
constexpr std::chrono::seconds kRewriteWindow{30};

bool is_refused(const runtime::OptionalCache& cache) {
  return !cache.available() && cache.availability() != runtime::Availability::Pending;
}

}  // namespace

ServiceController::ServiceController(runtime::Environment& environment, addresses::Addresses& addresses)
    : environment_(environment),
      addresses_(addresses),
      services_(environment.caches.add_optional<Service>("allservices",
                                                         {.target = {proxy::kServices}, .page_size = 250})),
      namespaces_(environment.caches.add_optional<Namespace>(
          "namespaces", {.target = {kNamespaces}, .query = {.detail = kube::Detail::Metadata}})),
      slices_(environment.caches.add_optional<EndpointSlice>(
          "endpointslices", {.target = {kEndpointSlices},
                             .query = {.label_selector = std::string(kServiceNameLabel)},
                             .page_size = 100})),
      directory_(addresses.cluster(), services_->cache(), namespaces_->cache(), slices_->cache()),
      gauges_(environment.metrics),
      passes_(environment, "service-allocation", "Services", 1,
              [this](const workqueue::Queue::Item&) { return run_pass(); }),
      reviews_(environment, "service-announcement", api::kLoadBalancers.kind, 1,
               [this](const workqueue::Queue::Item& item) { return review_announcements(item.key()); }),
      writes_(environment, "service", proxy::kServices.kind, environment.workers,
              [this](const workqueue::Queue::Item& item) { return write(item.key()); }) {
  slices_->add_index(kByService, service_of);
}

void ServiceController::start() {
  // With no ranges, no Service can get an address.
  if (addresses_.cluster().options.allowed_ranges.empty()) {
    addresses_.cluster().services_state = ServicesState::Known;
    return;
  }
  addresses_.cluster().services_state = ServicesState::Loading;
  services_->on_change([this](const auto& change) { service_changed(change); });
  namespaces_->on_change([this](const informer::Change<Namespace>& change) {
    if (change.after && (!change.before || change.before->labels != change.after->labels)) {
      request_pass(Scope::All, kReviewDelay);
    }
  });
  slices_->on_change([this](const informer::Change<EndpointSlice>& change) {
    for (const auto& slice : {change.before, change.after}) {
      if (slice) directory_.endpoints_changed(slice->service.str());
    }
    pass_on_changes();
  });
  for (runtime::OptionalCache* const cache :
       std::initializer_list<runtime::OptionalCache*>{&services_, &namespaces_, &slices_}) {
    cache->on_availability([this] { request_pass(Scope::All, {}); });
  }
  addresses_.balancers().on_change([this](const auto& change) { balancer_changed(change); });
  addresses_.listen([this](const std::string& balancer) { request_review(balancer); },
                    [this] { request_pass(Scope::All, kReviewDelay); });
  environment_.metrics.before_scrape([this] {
    if (adopted_) gauges_.refresh(directory_.providers(), addresses_.cluster());
  });
  services_.want();
  passes_.start();
  reviews_.start();
  writes_.start();
}

void ServiceController::service_changed(const informer::Change<Service>& change) {
  if (!adopted_) return;
  directory_.note(change);
  if (!change.after) rewrites_.erase(change.before->key());
  // In the middle of a list, the allocator has not heard of every address yet.
  if (services_->announcing()) {
    request_pass(Scope::All, {});
  } else if (change.after && addresses_.cluster().services_state == ServicesState::Known) {
    settle(*change.after);
  }
  pass_on_changes();
}

void ServiceController::balancer_changed(const informer::Change<api::LoadBalancer>& change) {
  const auto& [before, after] = change;
  if (before && after && before->revision() == after->revision() && before->deleting == after->deleting)
    return;
  directory_.read_providers();
  if (adopted_) check_caches();
  request_pass(Scope::All, {});
}

bool ServiceController::check_caches() {
  const bool needs_namespaces = std::ranges::any_of(directory_.providers(), [](const Provider& one) {
    return one.pool && !one.pool->namespace_selector.requirements.empty();
  });
  std::vector<runtime::OptionalCache*> needed{&services_};
  if (needs_namespaces) needed.push_back(&namespaces_);
  if (needs_slices_) needed.push_back(&slices_);
  for (runtime::OptionalCache* const cache : needed) cache->want();
  if (std::ranges::all_of(needed, &runtime::OptionalCache::available)) return true;

  const bool refused =
      std::ranges::any_of(needed, [](const runtime::OptionalCache* one) { return is_refused(*one); });
  const ServicesState state = refused ? ServicesState::Unreadable : ServicesState::Loading;
  if (std::exchange(addresses_.cluster().services_state, state) != state) addresses_.refresh_all();
  return false;
}

void ServiceController::settle(const Service& service) {
  const Assignment assignment = directory_.settle(service);
  if (!assignment.served.empty() && service.spec->sharing.local && !std::exchange(needs_slices_, true))
    check_caches();
  if (assignment.frozen || status_of(service, assignment).is_stored_in(service)) return;
  const bool is_urgent = assignment.status.addresses != service.addresses;
  writes_.enqueue(service.key(), is_urgent ? runtime::Priority::Urgent : runtime::Priority::Backlog);
}

void ServiceController::pass_on_changes() {
  const Directory::Changes changes = directory_.take_changes();
  for (const std::string& key : changes.services) writes_.enqueue(key);
  if (changes.freed) request_pass(Scope::Waiting, kReviewDelay);
  if (changes.vips) addresses_.refresh_all();
  for (const std::string& balancer : changes.balancers) {
    addresses_.refresh(balancer);
    request_review(balancer);
  }
  // Another controller's Service may have taken or freed an address of a range.
  for (const Provider& provider : directory_.providers()) {
    if (changes.owners && provider.pool) addresses_.refresh(provider.key);
  }
}

Status ServiceController::status_of(const Service& service, const Assignment& assignment) const {
  Status status = assignment.status;
  if (assignment.served.empty()) return status;
  if (const auto found = verdicts_.find(assignment.balancer); found != verdicts_.end()) {
    status.announced = found->second.on(assignment.served);
  }
  if (!status.announced && service.announced && status.addresses == service.addresses &&
      service.announced->verdict.reason != kNotServed) {
    status.announced = service.announced->verdict;
  }
  return status;
}

void ServiceController::request_pass(Scope scope, http::Duration delay) {
  scope_ = std::max(scope_, scope);
  passes_.enqueue_after("in all namespaces", delay);
}

void ServiceController::request_review(const std::string& balancer) {
  reviews_.enqueue_after(balancer,
                         std::max<http::Duration>(kReviewDelay, addresses_.review_interval(balancer)));
}

http::Task<runtime::Outcome> ServiceController::run_pass() {
  if (services_->announcing()) co_return runtime::CheckAgain{kReviewDelay};
  if (std::exchange(scope_, Scope::Waiting) == Scope::All) {
    settle_all();
  } else if (addresses_.cluster().services_state == ServicesState::Known) {
    for (const auto& service : directory_.waiting()) settle(*service);
  }
  pass_on_changes();
  co_return runtime::Settled();
}

void ServiceController::settle_all() {
  directory_.read_providers();
  if (!check_caches()) return;
  if (!std::exchange(adopted_, true)) directory_.adopt();
  for (const auto& service : directory_.in_order()) settle(*service);
  if (check_caches() &&
      std::exchange(addresses_.cluster().services_state, ServicesState::Known) != ServicesState::Known) {
    addresses_.refresh_all();
  }
}

http::Task<runtime::Outcome> ServiceController::review_announcements(std::string key) {
  if (addresses_.cluster().services_state != ServicesState::Known) co_return runtime::Settled();
  const auto balancer = addresses_.balancers().cache().find(key);
  const addresses::Pool* const pool = addresses_.pool_of(key);
  if (!balancer || pool == nullptr) {
    verdicts_.erase(key);
    co_return runtime::Settled();
  }
  Verdicts& verdicts = verdicts_[key];
  const auto now = environment_.clock.now();
  for (const Ip& address : verdicts.update(
           announcements_of(*balancer, *pool, addresses_.cluster(), environment_.clock.wall()), now)) {
    for (const std::string& service : directory_.owners_of(address))
      writes_.enqueue(service, runtime::Priority::Backlog);
  }
  if (const auto due = verdicts.due()) co_return runtime::CheckAgain{*due - now};
  co_return runtime::Settled();
}

http::Task<runtime::Outcome> ServiceController::write(std::string key) {
  const auto service = services_->cache().find(key);
  // `settle_all` follows when the caches are complete again.
  if (!service || addresses_.cluster().services_state != ServicesState::Known) co_return runtime::Settled();
  if (services_->announcing()) co_return runtime::CheckAgain{kReviewDelay};
  const Assignment assignment = directory_.settle(*service);
  pass_on_changes();
  const Status status = status_of(*service, assignment);
  if (assignment.frozen || status.is_stored_in(*service)) co_return runtime::Settled();
  if (const auto pause = pause_if_contested(*service, status)) co_return runtime::CheckAgain{*pause};

  auto written = informer::decode_reply<Service>(
      co_await environment_.client.apply({proxy::kServices, service->ns, service->name, "status"},
                                         status.manifest_for(*service, environment_.clock.wall())));
  if (!written) {
    // The watch brings the newer version, and with it another turn.
    if (written.error().not_found() || written.error().conflict()) co_return runtime::Settled();
    co_return runtime::Retry{std::move(written.error())};
  }
  report_write(environment_, *service, status);
  services_->learn(std::make_shared<const Service>(std::move(*written)));
  co_return runtime::Settled();
}

std::optional<http::Duration> ServiceController::pause_if_contested(const Service& service,
                                                                    const Status& status) {
  // Only addresses that we gave, and that the status has lost, count.
  const Record record = Record::of(service);
  if (record.addresses.empty() || record.addresses == service.addresses ||
      status.addresses == service.addresses)
    return std::nullopt;
  const auto now = environment_.clock.now();
  Rewrites& rewrites = rewrites_[service.key()];
  if (now >= rewrites.until) rewrites = {.until = now + kRewriteWindow};
  if (++rewrites.count <= kMostRewrites) return std::nullopt;
  log::warn({.controller = "service", .object = "Service " + service.key(), .reason = "Contested"},
            "another controller keeps changing its addresses; stop that one, or give it a class of its own");
  return rewrites.until - now;
}

}  // namespace lbo::service
