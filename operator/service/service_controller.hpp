#pragma once

#include <map>
#include <string>

#include "operator/addresses/addresses.hpp"
#include "operator/runtime/caches.hpp"
#include "operator/service/directory.hpp"
#include "operator/service/reporter.hpp"
#include "operator/service/verdicts.hpp"

namespace lbo::service {

/// Gives Services their addresses, and says on each whether its address answers.
///
/// Deciding is one step with no I/O, in the order of `Directory::in_order`. A queue then writes each status.
class ServiceController {
 public:
  ServiceController(runtime::Environment& environment, addresses::Addresses& addresses);

  /// Before `Addresses` grants any vip, since a Service may have it.
  void start();

 private:
  /// Which Services the next pass decides for.
  enum class Scope { Waiting, All };

  /// How often a Service's addresses were written in a short time.
  struct Rewrites {
    int count = 0;
    runtime::Clock::TimePoint until;
  };

  void service_changed(const informer::Change<Service>& change);
  void balancer_changed(const informer::Change<api::LoadBalancer>& change);
  /// Starts the caches that decisions need now, and says whether all of those are complete.
  bool check_caches();
  void settle(const Service& service);
  void pass_on_changes();
  [[nodiscard]] Status status_of(const Service& service, const Assignment& assignment) const;

  void request_pass(Scope scope, http::Duration delay);
  void request_review(const std::string& balancer);
  http::Task<runtime::Outcome> run_pass();
  void settle_all();
  http::Task<runtime::Outcome> review_announcements(std::string key);
  http::Task<runtime::Outcome> write(std::string key);
  [[nodiscard]] std::optional<http::Duration> pause_if_contested(const Service& service,
                                                                 const Status& status);

  runtime::Environment& environment_;
  addresses::Addresses& addresses_;
  runtime::OptionalInformer<Service> services_;
  runtime::OptionalInformer<Namespace> namespaces_;
  runtime::OptionalInformer<EndpointSlice> slices_;
  Directory directory_;
  Gauges gauges_;
  /// By load balancer.
  std::map<std::string, Verdicts> verdicts_;
  std::map<std::string, Rewrites> rewrites_;
  bool adopted_ = false;
  bool needs_slices_ = false;
  Scope scope_ = Scope::Waiting;
  /// It has one key, so that one pass runs at a time.
  runtime::Controller passes_;
  /// Its keys are load balancers'.
  runtime::Controller reviews_;
  runtime::Controller writes_;
};

}  // namespace lbo::service
