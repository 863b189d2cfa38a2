#include <algorithm>
#include <random>

#include <gmock/gmock.h>

#include "operator/nodes/label_view.hpp"
#include "tests/unit/nodes/model_cluster.hpp"

namespace lbo::nodes {
namespace {

constexpr unsigned kSeeds = 25;
constexpr unsigned kModelNodes = 6;
using Step = std::function<void(ModelCluster&)>;

/// Makes random nodes and sources. Sources set the keys k0 to k2, of which nodes come with k0. `zone` and
/// `theirs` are foreign.
class Generator {
 public:
  explicit Generator(unsigned seed) : random(seed) {}

  unsigned below(std::size_t bound) { return static_cast<unsigned>(random() % bound); }
  std::string node_name() { return std::format("n{}", below(kModelNodes)); }

  Step node(const std::string& name) {
    api::Node made{
        {.name = name},
        {.labels = {{api::kHostnameLabel, name}, {"zone", std::to_string(below(2))}, {"k0", "first"}},
         .taints = {their_taint()},
         .ready = true}};
    return [made](ModelCluster& cluster) { cluster.put_node(made); };
  }

  /// `bounded` allows what makes the result depend on history: pools, limits and invalid specs.
  Step source(unsigned number, bool bounded) {
    const std::string name = std::to_string(number);
    const unsigned key = below(3);
    const std::string nodes = choice(key) + (bounded ? "" : R"(,"limit":"100%")");
    const std::string effect =
        std::array{"NoSchedule", "NoExecute", "PreferNoSchedule", "Wrong"}[below(bounded ? 4 : 3)];
    if (number % 2 == 0) {
      const std::string pool = bounded && below(3) > 0 ? std::format(R"(,"replicas":{})", below(4)) : "";
      return [=](ModelCluster& cluster) {
        cluster.balancer(name, std::format(R"({{{},"taintEffect":"{}"{}}})", nodes, effect, pool));
      };
    }
    const std::string spec = std::format(
        R"({{"nodes":{{{}}},"labels":{{"k{}":"{}"}},"taints":[{{"key":"t","value":"{}","effect":"{}"}}]}})",
        nodes, key, below(2), below(2), effect);
    return [=](ModelCluster& cluster) { cluster.profile(name, spec); };
  }

  /// Lands some of the queued writes, in any order, or stops in the middle of a settlement.
  void work_a_little(ModelCluster& cluster) {
    if (below(3) == 0) return cluster.settle_a_little(1 + below(2 * std::size_t{kModelNodes}));
    for (unsigned left = below(4); left > 0; --left) {
      cluster.settle();
      if (!cluster.sim->queued.empty()) {
        cluster.write(
            std::string(*std::next(cluster.sim->queued.begin(), below(cluster.sim->queued.size()))));
      }
    }
  }

  void disturb(ModelCluster& cluster) {
    const std::string name = node_name();
    const unsigned number = below(6);
    const unsigned action = below(10);
    if (action < 2) return source(number, true)(cluster);
    if (action == 2) {
      return cluster.drop(std::format("{}/{}", number % 2 == 0 ? "LoadBalancer/web" : "NodeProfile", number));
    }
    if (action == 3) return cluster.restart();
    if (!cluster.sim->nodes.find(name)) return node(name)(cluster);
    if (action == 4) return cluster.delete_node(name);
    if (action == 5) return cluster.set_ready(name, below(2) == 0);
    cluster.sim->now += std::chrono::seconds(below(40));
    cluster.edit(name, [&](api::Node& edited) {
      if (action == 6) edited.cordoned = !edited.cordoned;
      if (action == 7) edited.labels.set("zone", std::to_string(below(2)));
      if (action == 8) edited.labels.erase(std::format("loadbalance.caicloud.io/web.{}", number));
      if (action == 9) edited.taints = {their_taint()};
    });
  }

  static api::Taint their_taint() {
    api::Taint taint("theirs", "x", "NoExecute");
    taint.time_added = kube::Symbol("2025-05-05T05:05:05Z");
    return taint;
  }

  std::mt19937 random;

 private:
  std::string choice(unsigned own_key) {
    if (below(3) == 0) return std::format(R"("names":["{}","{}"])", node_name(), node_name());
    const std::string key = below(2) == 0 ? "zone" : std::format("k{}", (own_key + 1 + below(2)) % 3);
    return std::format(
        R"("selector":{{"matchExpressions":[{{"key":"{}","operator":"{}","values":["{}"]}}]}})", key,
        below(2) == 0 ? "In" : "NotIn", below(2));
  }
};

/// Each node's labels, taints and ledger, as text.
std::vector<std::string> marks_of(const ModelCluster& cluster) {
  std::vector<std::string> marks;
  for (const auto& node : cluster.sim->nodes.all()) {
    marks.push_back(std::format("{} {}", node->name, node->ledger.view()));
    for (const auto& [key, value] : node->labels) {
      marks.push_back(std::format("{} {}={}", node->name, key.view(), value.view()));
    }
    for (const api::Taint& taint : node->taints) {
      marks.push_back(std::format("{} {}", node->name, taint.to_string()));
    }
  }
  std::ranges::sort(marks);
  return marks;
}

TEST(Properties, OrderOfEventsDoesNotMatter) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    std::vector<Step> steps;
    for (unsigned i = 0; i < kModelNodes; ++i) {
      steps.insert(steps.end(), {generator.node(std::format("n{}", i)), generator.source(i, false)});
    }
    ModelCluster at_once;
    for (const Step& step : steps) step(at_once);
    const auto written = at_once.converge();
    EXPECT_EQ(written.size(), NodeNames(written.begin(), written.end()).size())
        << "a node took two patches; seed " << seed;

    ModelCluster piecemeal;
    std::ranges::shuffle(steps, generator.random);
    for (const Step& step : steps) {
      step(piecemeal);
      generator.work_a_little(piecemeal);
    }
    piecemeal.converge();
    ASSERT_EQ(marks_of(piecemeal), marks_of(at_once)) << "seed " << seed;
  }
}

TEST(Properties, ForeignMarksSurviveAndPlanningAgainChangesNothing) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    Generator generator(seed);
    ModelCluster cluster;
    for (int step = 0; step < 120; ++step) {
      generator.disturb(cluster);
      generator.work_a_little(cluster);
      for (const auto& node : cluster.sim->nodes.all()) {
        ASSERT_TRUE(node->labels.contains("zone") &&
                    std::ranges::contains(node->taints, Generator::their_taint()));
      }
      if (step % 20 != 19) continue;
      cluster.converge();
      for (const auto& node : cluster.sim->nodes.all()) {
        ASSERT_EQ(LabelView(*node, {}).find("k0"), "first") << node->ledger.view();
      }
      cluster.restart();
      ASSERT_THAT(cluster.converge(), testing::IsEmpty()) << "step " << step;
    }
  }
}

}  // namespace
}  // namespace lbo::nodes
