#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/pods/grace_periods.hpp"
#include "operator/proxy/observer.hpp"
#include "operator/proxy/other_classes.hpp"

namespace lbo::proxy {

/// The requests that a load balancer's reconciler makes for its proxy, and what they last found. `Observer`
/// decides what to write, and the reconciler decides when.
class Proxies {
 public:
  Proxies(runtime::Environment& environment, informer::Informer<api::LoadBalancer>& balancers,
          informer::Informer<api::Node>& nodes, ProxyOptions options);

  [[nodiscard]] const Observer& observer() const { return observer_; }
  [[nodiscard]] informer::Informer<pods::Pod>& pods() { return pods_; }
  [[nodiscard]] informer::Informer<OtherClass>& other_classes() { return other_classes_; }
  /// `notify` gets the key of a load balancer when one of its objects changes.
  void on_object_change(const std::function<void(const std::string&)>& notify) { sets_.on_change(notify); }

  /// Until when the last sync's findings hold. That is in the past if there was none, or after `expire`.
  [[nodiscard]] pods::Instant valid_until(const std::string& key) const;
  void expire(const std::string& key, pods::Instant when = pods::Instant::min());

  /// Makes the proxy's objects as the spec has them. `balancer` outlives the task.
  http::Task<kube::Result<void>> sync(const api::LoadBalancer& balancer);
  /// Removes what is left of a load balancer that is gone. Returns whether that is complete.
  http::Task<kube::Result<bool>> remove(std::string key);

  /// The observer's answers, with the last sync's findings.
  [[nodiscard]] Health health(const api::LoadBalancer& balancer) const;
  [[nodiscard]] ProxyReport report(const api::LoadBalancer& balancer) const;
  /// `health` from the server's pods, past the cache. `balancer` outlives the task.
  http::Task<kube::Result<Health>> read_health(const api::LoadBalancer& balancer);

 private:
  /// What the last sync of a load balancer found.
  struct Findings {
    api::SpecRevision revision;
    desired::Shortfall shortfall;
    std::optional<std::string> missing_account;
    pods::Instant account_due;
    Needs needs;
    /// The account whose rights were last reviewed, and those that it lacks.
    std::string account;
    std::vector<std::string> denied;
    bool reviewed = false;
    std::vector<std::string> missing_backends;
    std::vector<std::string> missing_crds;
    http::Duration poll{};
  };

  /// Returns until when the findings hold.
  http::Task<kube::Result<pods::Instant>> write_objects(const api::LoadBalancer& balancer,
                                                        Rendering rendering, Findings& findings);
  http::Task<kube::Result<void>> review_access(const api::LoadBalancer& balancer, std::string account,
                                               Findings& findings);
  [[nodiscard]] const Findings* findings_of(const api::LoadBalancer& balancer) const;
  [[nodiscard]] bool doubts_account(const api::LoadBalancer& balancer, const Findings& findings) const;

  runtime::Environment& environment_;
  informer::Informer<pods::Pod>& pods_;
  informer::Informer<OtherClass>& other_classes_;
  desired::DesiredSets sets_;
  Observer observer_;
  /// For the load balancers that have a proxy.
  std::map<std::string, Findings> findings_;
  std::map<std::string, pods::Instant> valid_until_;
};

}  // namespace lbo::proxy
