#include "operator/inventory/selector_guard.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include <boost/compat/function_ref.hpp>

#include "operator/api/text.hpp"
#include "operator/inventory/reading.hpp"
#include "operator/loadbalancer/node_health.hpp"
#include "operator/nodes/holders.hpp"

namespace lbo::inventory {
namespace {

/// Tells whether one load balancer's selector would match a node, for a given claim of the inventory.
class SelectorTrial {
 public:
  SelectorTrial(const kube::Selector& selector, const informer::Indexer<api::NodeProfile>& profiles,
                const std::string& inventory)
      : selector_(selector), inventory_(inventory) {
    // Only the profiles whose labels reach the selector matter, and each can read only earlier ones.
    std::set<std::string_view> keys;
    const auto note_keys = [&](const kube::Selector& reader) {
      for (const kube::Requirement& requirement : reader.requirements) keys.insert(requirement.key);
    };
    note_keys(selector);
    const std::vector<std::shared_ptr<const api::NodeProfile>> all(std::from_range, profiles.all());
    for (const auto& profile : std::views::reverse(all)) {
      const auto is_set = [&](std::string_view key) { return profile->labels.contains(key); };
      if (profile->deleting || (!profile->invalid && std::ranges::none_of(keys, is_set))) continue;
      if (profile->nodes.selector) note_keys(*profile->nodes.selector);
      profiles_.push_back({profile,
                           nodes::source_id(api::kNodeProfiles, profile->name),
                           {.labels = profile->labels, .roles = profile->roles}});
    }
    std::ranges::reverse(profiles_);
  }

  /// With the labels that the inventory has on the node now.
  [[nodiscard]] bool matches_now(const api::Node& node) const { return matches(node, &unchanged_); }

  /// `claim` is null for none. Other inventories and load balancers are taken to keep what they have.
  [[nodiscard]] bool matches(const api::Node& node, const nodes::Claim* claim) const {
    return with_labels(node, claim,
                       [&](const nodes::LabelView& labels) { return selector_.matches(labels); });
  }

  /// Whether the node would match, and the load balancer would take it as a new member.
  [[nodiscard]] bool admits(const api::LoadBalancer& balancer, const api::Node& node,
                            const nodes::Claim* claim) const {
    return with_labels(node, claim, [&](const nodes::LabelView& labels) {
      return selector_.matches(labels) && loadbalancer::may_join(balancer, node, labels);
    });
  }

 private:
  using LabelTest = boost::compat::function_ref<bool(const nodes::LabelView&)>;

  /// Applies `test` to the labels that the load balancer would see.
  [[nodiscard]] bool with_labels(const api::Node& node, const nodes::Claim* claim, LabelTest test) const {
    std::set<std::string> holders(std::from_range, nodes::holders_of(node));
    holders.insert(inventory_);
    std::vector<nodes::SourceClaim> claims;
    const auto add_holders = [&](const kube::Resource& kind) {
      for (const std::string& id : holders) {
        if (!id.starts_with(kind.kind) || (id == inventory_ && claim == nullptr)) continue;
        claims.push_back({id, id == inventory_ ? claim : &unchanged_});
      }
    };
    add_holders(api::kHostInventories);
    for (const auto& [profile, id, wanted] : profiles_) {
      const api::NodeChoice& choice = profile->nodes;
      if (profile->invalid) {
        claims.push_back({id, &unchanged_});
      } else if (choice.selector ? choice.selector->matches(nodes::LabelView(node, claims))
                                 : choice.names.contains(node.name)) {
        claims.push_back({id, &wanted});
      }
    }
    add_holders(api::kLoadBalancers);
    return test(nodes::LabelView(node, claims));
  }

  struct Profile {
    std::shared_ptr<const api::NodeProfile> object;
    std::string id;
    nodes::Claim claim;
  };

  const kube::Selector& selector_;
  const std::string& inventory_;
  /// In the order in which they apply.
  std::vector<Profile> profiles_;
  nodes::Claim unchanged_{.frozen = true};
};

}  // namespace

std::optional<api::Verdict> SelectorGuard::check(const nodes::Source& inventory) const {
  std::vector<std::string> emptied;
  for (const auto& balancer : balancers_.all()) {
    if (balancer->invalid || balancer->deleting || !balancer->nodes.selector) continue;
    const SelectorTrial trial(*balancer->nodes.selector, profiles_, inventory.id());
    const auto matches_now = [&](const auto& node) { return trial.matches_now(*node); };
    const auto would_match = [&](const auto& node) {
      return trial.matches(*node, inventory.claim_on(node->name).get());
    };
    const auto could_join = [&](const auto& node) {
      return trial.admits(*balancer, *node, inventory.claim_on(node->name).get());
    };
    const auto members = nodes_.keys_by(nodes::kHolderIndex, balancer->mark()) |
                         std::views::transform([this](const std::string& name) { return nodes_.find(name); });
    if (std::ranges::any_of(members, would_match) || std::ranges::none_of(members, matches_now)) continue;
    if (std::ranges::any_of(nodes_.all(), could_join)) continue;
    emptied.push_back(std::format("{} ({})", balancer->key(), balancer->nodes.selector->to_string()));
  }
  if (emptied.empty()) return std::nullopt;
  return frozen_for(
      Freeze::WouldEmptyLoadBalancer,
      std::format(
          "the document would leave LoadBalancer {} with no nodes; restore the column or the values that "
          "it selects on, or first change its spec.nodes.selector or delete it",
          api::sample_of(emptied, "; ", 5)));
}

}  // namespace lbo::inventory
