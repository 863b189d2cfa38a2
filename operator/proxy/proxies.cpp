#include "operator/proxy/proxies.hpp"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "informer/pager.hpp"
#include "operator/proxy/access_review.hpp"
#include "operator/proxy/backends.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/provider_crds.hpp"
#include "operator/proxy/render.hpp"
#include "operator/runtime/caches.hpp"

namespace lbo::proxy {
namespace {

using namespace std::chrono_literals;

/// No watch tells of a ServiceAccount, its rights, a CRD, a user's Service or another controller's object.
/// While one of them is in the way it is polled for, more slowly as the trouble lasts.
constexpr http::Duration kFastestPoll = 500ms;
constexpr http::Duration kSlowestPoll = 30s;
constexpr http::Duration kAccountRecheck = 5min;

}  // namespace

Proxies::Proxies(runtime::Environment& environment, informer::Informer<api::LoadBalancer>& balancers,
                 informer::Informer<api::Node>& nodes, ProxyOptions options)
    : environment_(environment),
      pods_(environment.caches.add<pods::Pod>(
          "pods",
          {.target = {api::kPods}, .query = {.label_selector = our_label_selector()}, .page_size = 100})),
      other_classes_(environment.caches.add<OtherClass>(
          "otheringressclasses", {.target = {kIngressClasses},
                                  .query = {.label_selector = std::format("!{}", api::kCreatedByLabel)}})),
      sets_(environment,
            {.controller = "loadbalancer", .kinds = object_kinds(), .label_selector = our_label_selector()}),
      observer_({balancers.cache(), nodes.cache(), pods_.cache(),
                 [this](const kube::Target& target) { return sets_.find(target); }},
                std::move(options)) {
  observer_.add_indexes(balancers, nodes, pods_);
}

pods::Instant Proxies::valid_until(const std::string& key) const {
  const auto found = valid_until_.find(key);
  return found == valid_until_.end() ? pods::Instant::min() : found->second;
}

void Proxies::expire(const std::string& key, pods::Instant when) {
  if (const auto found = valid_until_.find(key); found != valid_until_.end())
    found->second = std::min(found->second, when);
}

http::Task<kube::Result<void>> Proxies::sync(const api::LoadBalancer& balancer) {
  const std::string key = balancer.key();
  // A change that comes while this runs lowers the time again.
  valid_until_[key] = pods::Instant::max();
  if (!balancer.proxy) findings_.erase(key);
  std::optional<Rendering> rendering = observer_.rendering(balancer);
  if (!rendering) co_return kube::Result<void>();

  const Findings* const earlier = findings_of(balancer);
  Findings findings = earlier != nullptr ? *earlier
                                         : Findings{.revision = balancer.revision(),
                                                    .account_due = environment_.clock.now() + kAccountRecheck,
                                                    .poll = kFastestPoll};
  const kube::Result<pods::Instant> until = co_await write_objects(balancer, std::move(*rendering), findings);
  if (balancer.proxy) findings_[key] = std::move(findings);
  expire(key, until.value_or(pods::Instant::min()));
  co_return until.transform([](pods::Instant) {});
}

http::Task<kube::Result<bool>> Proxies::remove(std::string key) {
  findings_.erase(key);
  valid_until_.erase(key);
  observer_.forget(key);
  const desired::Owner gone{api::kLoadBalancers, informer::Object::with_key(key)};
  const desired::Shortfall shortfall = co_await sets_.sync(gone, {});
  if (shortfall.retry) co_return std::unexpected(*shortfall.retry);
  const bool is_done = shortfall.pending.empty();
  co_return is_done;
}

const Proxies::Findings* Proxies::findings_of(const api::LoadBalancer& balancer) const {
  const auto found = findings_.find(balancer.key());
  return found != findings_.end() && found->second.revision == balancer.revision() ? &found->second : nullptr;
}

http::Task<kube::Result<pods::Instant>> Proxies::write_objects(const api::LoadBalancer& balancer,
                                                               Rendering rendering, Findings& findings) {
  findings.needs = rendering.needs;
  const std::string account = rendering.service_account;
  kube::Result<void> reviewed;
  if (balancer.proxy) reviewed = co_await review_access(balancer, account, findings);
  findings.shortfall =
      co_await sets_.sync({api::kLoadBalancers, balancer},
                          observer_.objects(balancer, std::move(rendering), !findings.denied.empty()));

  if (!account.empty() && doubts_account(balancer, findings)) {
    const auto read = co_await environment_.client.get({kServiceAccounts, balancer.ns, account},
                                                       {.detail = kube::Detail::Metadata});
    if (!read && !read.error().not_found()) co_return std::unexpected(read.error());
    findings.missing_account = read ? std::nullopt : std::optional(account);
    findings.account_due = environment_.clock.now() + kAccountRecheck;
  }
  auto missing = co_await missing_backends(environment_.client, balancer);
  if (!missing) co_return std::unexpected(std::move(missing.error()));
  findings.missing_backends = std::move(*missing);
  auto crds = co_await missing_crds(environment_.client, findings.needs.other_permissions);
  if (!crds) co_return std::unexpected(std::move(crds.error()));
  findings.missing_crds = std::move(*crds);

  const desired::Shortfall& shortfall = findings.shortfall;
  if (shortfall.retry) co_return std::unexpected(*shortfall.retry);
  if (!reviewed) co_return std::unexpected(std::move(reviewed.error()));
  const pods::Instant now = environment_.clock.now();
  if (findings.missing_account || !findings.denied.empty() || !findings.missing_backends.empty() ||
      !findings.missing_crds.empty() || !shortfall.foreign.empty() || !shortfall.unavailable.empty()) {
    co_return now + std::exchange(findings.poll, std::min(findings.poll * 3 / 2, kSlowestPoll));
  }
  findings.poll = kFastestPoll;
  if (!shortfall.pending.empty() || (balancer.proxy && !balancer.proxy->ports.empty()))
    co_return now + kSlowestPoll;
  co_return account.empty() ? pods::Instant::max() : findings.account_due;
}

/// A review only explains. If the operator may not ask for one, the proxy goes on without the explanation.
http::Task<kube::Result<void>> Proxies::review_access(const api::LoadBalancer& balancer, std::string account,
                                                      Findings& findings) {
  const Needs& needs = findings.needs;
  const bool has_unready_pod = std::ranges::any_of(
      observer_.current_pods(balancer).pods, [](const pods::PodPtr& pod) { return runs_unready(*pod); });
  // No probe shows these rights to be missing. The stored status vouches for them after a restart.
  const bool is_unprobed = !needs.probes_canary || (!account.empty() && !needs.other_permissions.empty());
  const auto stored = api::find_condition(balancer.status, "ProxyReady");
  const bool is_vouched_for =
      stored && stored->ok && has_value(balancer.status, "observedGeneration", balancer.generation);
  const bool is_due =
      has_unready_pod || !findings.denied.empty() || (is_unprobed && !findings.reviewed && !is_vouched_for);
  if (!is_due) co_return kube::Result<void>();

  std::set<Permission> permissions(std::from_range, needs.ingress_permissions);
  permissions.insert_range(needs.other_permissions);
  findings.account = account.empty() ? "default" : std::move(account);
  auto denied = co_await denied_permissions(environment_.client, balancer.ns, findings.account,
                                            std::vector(std::from_range, permissions));
  if (!denied && denied.error().transient()) co_return std::unexpected(std::move(denied.error()));
  findings.denied = std::move(denied).value_or(std::vector<std::string>());
  findings.reviewed = true;
  co_return kube::Result<void>();
}

/// Ready pods vouch for their account, which keeps a restart free of requests.
bool Proxies::doubts_account(const api::LoadBalancer& balancer, const Findings& findings) const {
  if (findings.missing_account || environment_.clock.now() >= findings.account_due) return true;
  const auto stored = api::find_condition(balancer.status, "ProxyReady");
  return !stored || !stored->ok || !observer_.current_pods(balancer).awaited.empty();
}

Health Proxies::health(const api::LoadBalancer& balancer) const {
  Health health = observer_.health(balancer);
  const Findings* const findings = findings_of(balancer);
  if (findings != nullptr && (findings->missing_account || !findings->denied.empty()))
    health.can_start = false;
  return health;
}

http::Task<kube::Result<Health>> Proxies::read_health(const api::LoadBalancer& balancer) {
  Health live = health(balancer);
  if (!live.on_members) co_return live;
  const auto listed = co_await informer::list_all<pods::Pod>(
      environment_.client,
      {.target = {api::kPods, balancer.ns},
       .query = {.label_selector = std::format("{}={}", api::kCreatedByLabel, balancer.mark())}});
  if (!listed) co_return std::unexpected(listed.error());
  for (const pods::PodPtr& pod : *listed) pods_.learn(pod);
  live.by_node = health_by_node(balancer, *listed);
  co_return live;
}

ProxyReport Proxies::report(const api::LoadBalancer& balancer) const {
  ProxyState state = observer_.state(balancer);
  if (const Findings* const findings = findings_of(balancer)) {
    state.shortfall = findings->shortfall;
    state.missing_account = findings->missing_account;
    state.needs = findings->needs;
    state.account = findings->account;
    state.denied = findings->denied;
    state.missing_backends = findings->missing_backends;
    state.missing_crds = findings->missing_crds;
  }
  if (balancer.proxy && balancer.proxy->type == kTraefik)
    state.other_classes = traefik_classes(other_classes_.cache());
  return make_report(balancer, state);
}

}  // namespace lbo::proxy
