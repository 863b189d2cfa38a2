#pragma once

#include <format>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "informer/pager.hpp"
#include "operator/loadbalancer/pool.hpp"
#include "operator/nodes/board.hpp"
#include "operator/nodes/patch.hpp"
#include "operator/profile/profile_source.hpp"

namespace lbo::nodes {

/// Nodes, sources and a board, with the writes and the clock in the test's hands.
class ModelCluster {
 public:
  ModelCluster() {
    nodes.add_index(kHolderIndex, holders_of);
    restart();
  }

  void put_node(api::Node node) {
    const std::string name = node.name;
    nodes.put(std::make_shared<const api::Node>(std::move(node)));
    board->node_changed(name);
  }

  void add_node(const std::string& name, kube::Labels labels) {
    labels.set(api::kHostnameLabel, name);
    put_node({{.name = name}, {.labels = std::move(labels), .ready = true}});
  }

  void edit(const std::string& name, const std::function<void(api::Node&)>& change) {
    api::Node node = *nodes.find(name);
    change(node);
    put_node(std::move(node));
  }

  void set_ready(const std::string& name, bool ready) {
    edit(name, [&](api::Node& node) {
      node.ready = ready;
      node.not_ready_since = ready ? std::nullopt : std::optional(now);
    });
  }

  void delete_node(const std::string& name) {
    nodes.erase(name);
    board->node_deleted(name);
  }

  /// Applies the LoadBalancer `web/<name>`, with `json` as its `spec.nodes`.
  void balancer(const std::string& name, const std::string& json) {
    const auto object = decoded<api::LoadBalancer>("web", name, std::format(R"({{"nodes":{}}})", json));
    apply("LoadBalancer/web/" + name,
          [=](const Source* previous) { return loadbalancer::make_source(object, {}, previous); });
  }

  void profile(const std::string& name, const std::string& spec) {
    const auto object = decoded<api::NodeProfile>("", name, spec);
    apply("NodeProfile/" + name,
          [=](const Source*) { return std::make_shared<profile::ProfileSource>(object); });
  }

  void drop(const std::string& id) {
    sources_.erase(id);
    board->drop(id);
  }

  /// Forgets all that is not stored in the cluster.
  void restart() {
    board.emplace(nodes);
    queued.clear();
    for (const auto& [id, make] : sources_) board->put(make(nullptr));
    for (const auto& node : nodes.all()) board->node_changed(node->name);
  }

  void settle() { queued.insert_range(board->settle(now).nodes); }

  /// Reconciles one node, and says whether that took a write.
  bool write(const std::string& name) {
    settle();
    queued.erase(name);
    const auto node = nodes.find(name);
    const Plan planned = node ? board->plan_for(*node) : Plan();
    if (!planned.empty()) put_node(applied(*node, planned));
    return !planned.empty();
  }

  /// Works until nothing is queued, and returns the nodes written, in order.
  std::vector<std::string> converge() {
    std::vector<std::string> written;
    for (settle(); !queued.empty(); settle()) {
      const std::string name = *queued.begin();
      if (write(name)) written.push_back(name);
      if (written.size() > 1000) throw std::logic_error("the writes do not end");
    }
    return written;
  }

  [[nodiscard]] std::vector<std::string> labelled(std::string_view key) const {
    std::vector<std::string> names;
    for (const auto& node : nodes.all()) {
      if (node->labels.contains(key)) names.push_back(node->name);
    }
    return names;
  }

  informer::Indexer<api::Node> nodes;
  std::optional<Board> board;
  NodeNames queued;
  api::Time now = *api::parse_time("2026-01-01T00:00:00Z");

 private:
  using Make = std::function<std::shared_ptr<Source>(const Source* previous)>;

  template <class T>
  static T decoded(const std::string& ns, const std::string& name, const std::string& spec) {
    return informer::decode_reply<T>(
               std::format(R"({{"metadata":{{"namespace":"{}","name":"{}"}},"spec":{}}})", ns, name, spec))
        .value();
  }

  void apply(const std::string& id, const Make& make) {
    sources_[id] = make;
    board->put(make(board->find(id)));
  }

  std::map<std::string, Make> sources_;
};

}  // namespace lbo::nodes
