#include "operator/cli/pods_command.hpp"

#include <array>
#include <format>
#include <ranges>

#include "informer/http/signal.hpp"
#include "informer/http/task_group.hpp"
#include "informer/informer.hpp"
#include "operator/api/condition.hpp"
#include "operator/api/node.hpp"
#include "operator/api/text.hpp"
#include "operator/cli/output.hpp"
#include "operator/proxy/naming.hpp"
#include "operator/proxy/render.hpp"
#include "operator/proxy/workload.hpp"

namespace lbo::cli {

namespace {

informer::Collection collection_of_one(const kube::Resource& resource, const std::string& ns,
                                       const std::string& name) {
  return {.target = {resource, ns}, .query = {.field_selector = "metadata.name=" + name}};
}

void print_pods(const pods::CurrentPods& current) {
  std::vector<std::vector<std::string>> rows;
  for (const pods::PodPtr& pod : current.pods) {
    const pods::PodState& state = pod->state;
    rows.push_back({pod->node.empty() ? "<none>" : pod->node, pod->name, state.ready ? "true" : "false",
                    std::format("{}/{}", state.ready_containers, state.total_containers),
                    state.reason.empty() ? state.phase.str() : state.reason.str(),
                    std::to_string(state.restarts)});
  }
  for (const std::string& node : current.bare_nodes) {
    rows.push_back({node, "<none>", "false", "-", "Missing", "-"});
  }
  std::ranges::sort(rows);
  rows.insert(rows.begin(), {"NODE", "POD", "READY", "CONTAINERS", "STATUS", "RESTARTS"});
  print_table(rows);
}

/// Follows one load balancer, its workload, its pods and its nodes.
class PodWatch {
 public:
  /// `named` has only its namespace and name.
  PodWatch(const http::Executor& executor, kube::Client& client, const api::LoadBalancer& named)
      : key_(named.key()),
        workload_key_(desired::key_of(named.ns, proxy::workload_name(named))),
        changed_(executor),
        tasks_(executor),
        balancers_(client, collection_of_one(api::kLoadBalancers, named.ns, named.name), {}),
        daemon_sets_(client, collection_of_one(api::kDaemonSets, named.ns, proxy::workload_name(named)), {}),
        deployments_(client, collection_of_one(api::kDeployments, named.ns, proxy::workload_name(named)), {}),
        pods_(client,
              {.target = {api::kPods, named.ns},
               .query = {.label_selector = std::format("{}={}", api::kCreatedByLabel, named.mark())}},
              {}),
        nodes_(client,
               {.target = {api::kNodes},
                .query = {.label_selector = named.node_label(), .detail = kube::Detail::Metadata}},
               {}) {
    follow(balancers_);
    follow(daemon_sets_);
    follow(deployments_);
    follow(pods_);
    follow(nodes_);
  }

  http::Task<int> run(bool wait, http::Duration timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    // The client's own timeout bounds this.
    while (!std::ranges::all_of(reflectors_, &informer::Reflector::synced)) {
      if (const auto error = failure()) co_return fail(*error);
      co_await changed_.wait();
    }
    for (;;) {
      const auto balancer = balancers_.cache().find(key_);
      if (!balancer) co_return fail(std::format("LoadBalancer {} not found", key_));
      if (!balancer->invalid && !proxy::runs_proxy(*balancer)) {
        co_return fail(
            std::format("LoadBalancer {} runs no proxy; see spec.proxy and the condition ProxyReady", key_));
      }
      const pods::CurrentPods current = observe(*balancer);
      const bool done = !wait || current.awaited.empty();
      if (!done && co_await changed_.wait_until(deadline)) continue;
      print_pods(current);
      if (done) co_return 0;
      co_return fail(std::format("not ready after {}: {}", kube::format_duration(timeout),
                                 failure().value_or(api::sample_of(current.awaited))));
    }
  }

 private:
  template <class T>
  void follow(informer::Informer<T>& informer) {
    informer.on_change([this](const auto&) { changed_.notify_all(); });
    informer.on_health([this] { changed_.notify_all(); });
    reflectors_.push_back(&informer);
    tasks_.spawn(informer.run());
  }

  [[nodiscard]] std::optional<std::string> failure() const {
    for (const informer::Reflector* reflector : reflectors_) {
      if (const auto& error = reflector->health().failure) return error->message;
    }
    return std::nullopt;
  }

  [[nodiscard]] pods::CurrentPods observe(const api::LoadBalancer& balancer) const {
    informer::KeySet pool;
    for (const auto& node : nodes_.cache().all()) pool.insert(node->name);
    const pods::Workload workload = proxy::workload_of(balancer, balancer.invalid.has_value(),
                                                       daemon_sets_.cache().find(workload_key_).get(),
                                                       deployments_.cache().find(workload_key_).get());
    pods::CurrentPods current =
        pods::current_pods(workload, std::ranges::to<std::vector>(pods_.cache().all()), pool);
    if (!current.awaited.empty()) return current;

    // Pods that are all ready say nothing about an edit that has not reached them.
    const boost::json::value* const observed = balancer.status.if_contains("observedGeneration");
    const auto verdict = api::find_condition(balancer.status, "ProxyReady");
    if (observed == nullptr || *observed != balancer.generation || !verdict) {
      current.awaited.emplace_back("the operator has not acted on the latest spec");
    } else if (!verdict->ok) {
      current.awaited.push_back(verdict->message);
    }
    return current;
  }

  std::string key_;
  std::string workload_key_;
  http::Signal changed_;
  http::TaskGroup tasks_;
  informer::Informer<api::LoadBalancer> balancers_;
  informer::Informer<desired::LiveObject> daemon_sets_;
  informer::Informer<desired::LiveObject> deployments_;
  informer::Informer<pods::Pod> pods_;
  informer::Informer<api::ObjectMeta> nodes_;
  std::vector<const informer::Reflector*> reflectors_;
};

}  // namespace

int run_pods(http::EventLoop& loop, kube::Client& client, const PodsArguments& arguments) {
  const std::string& given = arguments.load_balancer;
  const std::size_t slash = given.find('/');
  api::LoadBalancer named;
  named.ns = slash == std::string::npos ? arguments.default_namespace : given.substr(0, slash);
  named.name = given.substr(slash + 1);
  for (const std::string& part : {named.ns, named.name}) {
    if (const auto problem = kube::object_name_problem(part)) {
      return fail(std::format("\"{}\" is not NAMESPACE/NAME: {}", given, *problem));
    }
  }
  PodWatch watch(loop.executor(), client, named);
  return loop.finish(watch.run(arguments.wait, arguments.timeout));
}

}  // namespace lbo::cli
