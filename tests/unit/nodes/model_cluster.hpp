#pragma once

#include <format>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "informer/pager.hpp"
#include "operator/forecast/simulation.hpp"
#include "operator/nodes/board.hpp"
#include "operator/nodes/patch.hpp"
#include "operator/profile/profile_source.hpp"

namespace lbo::nodes {

/// A simulation that is driven by JSON, and can be restarted from what the cluster stores.
class ModelCluster {
 public:
  ModelCluster() { sim.emplace(forecast::Settings(), *kube::parse_time("2026-01-01T00:00:00Z")); }

  void put_node(api::Node node) { sim->put_node(std::make_shared<const api::Node>(std::move(node))); }

  void add_node(const std::string& name, kube::Labels labels) {
    labels.set(api::kHostnameLabel, name);
    put_node({{.name = name}, {.labels = std::move(labels), .ready = true}});
  }

  void edit(const std::string& name, const std::function<void(api::Node&)>& change) {
    api::Node node = *sim->nodes.find(name);
    change(node);
    put_node(std::move(node));
  }

  void set_ready(const std::string& name, bool ready) {
    edit(name, [&](api::Node& node) {
      node.ready = ready;
      node.not_ready_since = ready ? std::nullopt : std::optional(sim->now);
    });
  }

  void delete_node(const std::string& name) { sim->delete_node(name); }

  /// Applies the LoadBalancer `web/<name>`, with `json` as its `spec.nodes`.
  void balancer(const std::string& name, const std::string& json, const std::string& proxy = "null") {
    sim->put_balancer(
        decoded<api::LoadBalancer>("web", name, std::format(R"({{"nodes":{},"proxy":{}}})", json, proxy)));
  }

  void profile(const std::string& name, const std::string& spec) {
    const auto& object = profiles_["NodeProfile/" + name] = decoded<api::NodeProfile>("", name, spec);
    sim->board.put(std::make_shared<profile::ProfileSource>(*object));
  }

  void drop(const std::string& id) {
    if (profiles_.erase(id) > 0) return sim->board.drop(id);
    sim->delete_balancer(id.substr(id.find('/') + 1));
  }

  /// Forgets all that is not stored in the cluster. No status is stored.
  void restart() {
    const std::vector stored_nodes(std::from_range, sim->nodes.all());
    const std::vector balancers(std::from_range, sim->balancers.all());
    sim.emplace(forecast::Settings(), kube::Time(sim->now));
    for (const auto& node : stored_nodes) sim->put_node(node);
    for (const auto& [id, object] : profiles_)
      sim->board.put(std::make_shared<profile::ProfileSource>(*object));
    for (const auto& object : balancers) sim->put_balancer(object);
  }

  void settle() { sim->settle(); }

  /// Leaves the board in the middle of its work.
  void settle_a_little(std::size_t budget) {
    if (const auto settlement = sim->board.settle_some(budget)) sim->queued.insert_range(settlement->nodes);
  }

  /// Reconciles one node, and says whether that took a write.
  bool write(const std::string& name) {
    settle();
    return !sim->write(name).empty();
  }

  /// Works until nothing is queued, and returns the nodes written, in order.
  std::vector<std::string> converge() {
    std::vector<std::string> written;
    for (settle(); !sim->queued.empty(); settle()) {
      const std::string name = *sim->queued.begin();
      if (!sim->write(name).empty()) written.push_back(name);
      if (written.size() > 1000) throw std::logic_error("the writes do not end");
    }
    return written;
  }

  [[nodiscard]] std::vector<std::string> labelled(std::string_view key) const {
    std::vector<std::string> names;
    for (const auto& node : sim->nodes.all()) {
      if (node->labels.contains(key)) names.push_back(node->name);
    }
    return names;
  }

  std::optional<forecast::Simulation> sim;

 private:
  template <class T>
  static std::shared_ptr<const T> decoded(const std::string& ns, const std::string& name,
                                          const std::string& spec) {
    return std::make_shared<const T>(
        informer::decode_reply<T>(
            std::format(R"({{"metadata":{{"namespace":"{}","name":"{}"}},"spec":{}}})", ns, name, spec))
            .value());
  }

  std::map<std::string, std::shared_ptr<const api::NodeProfile>> profiles_;
};

}  // namespace lbo::nodes
