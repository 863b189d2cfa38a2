#include "operator/forecast/forecast.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "operator/addresses/grant.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::forecast {
namespace {

using EditsByNode = std::map<std::string, std::vector<nodes::Edit>>;

inventory::Overrides overrides_among(const std::vector<Change>& changes) {
  inventory::Overrides overrides;
  for (const Change& change : changes) {
    if (change.kind != api::kConfigMaps && change.kind != inventory::kSecrets) continue;
    const auto* const manifest = std::get_if<boost::json::object>(&change.object);
    overrides[inventory::override_key(change.kind, change.key)] =
        manifest != nullptr ? *manifest : boost::json::value();
  }
  return overrides;
}

/// The inventories that are left to read, once none of the `remaining` changes touches them or what they
/// read. So each is fetched once, and only in its final form.
std::vector<std::string> due_inventories(const Snapshot& snapshot, std::span<const Change> remaining) {
  std::vector<std::string> due;
  for (const auto& [name, source] : snapshot.inventory_sources) {
    if (!source->is_fetching()) continue;
    auto inputs = inventory::objects_read_by(*snapshot.inventories.find(name));
    inputs.emplace_back(api::kHostInventories, name);
    const auto touches = [&](const Change& change) {
      return std::ranges::contains(inputs, std::pair(change.kind, change.key));
    };
    if (std::ranges::none_of(remaining, touches)) due.push_back(name);
  }
  return due;
}

void carry_out(const Change& change, Snapshot& snapshot, ServicePlanner& services) {
  if (change.kind == proxy::kServices) return services.apply(change);
  if (change.kind.api_version != api::kApiVersion) return;
  std::visit(
      [&]<class T>(const T& object) {
        if constexpr (std::is_same_v<T, Change::Deletion>) {
          snapshot.remove(change.kind, change.key);
        } else if constexpr (requires { snapshot.put(object); }) {
          snapshot.put(object);
        }
      },
      change.object);
}

/// The operator acts on each object before kubectl has sent the next, so the first pool chooses first.
http::Task<std::expected<EditsByNode, std::string>> apply_in_order(kube::Client& client,
                                                                   const std::vector<Change>& changes,
                                                                   Snapshot& snapshot,
                                                                   ServicePlanner& services) {
  const inventory::Overrides overrides = overrides_among(changes);
  EditsByNode edits;
  for (std::span remaining(changes);; remaining = remaining.subspan(1)) {
    const std::vector<std::string> due = due_inventories(snapshot, remaining);
    for (const std::string& name : due) {
      const auto loaded = co_await snapshot.load(client, name, overrides);
      if (!loaded) co_return std::unexpected(loaded.error());
    }
    settle_addresses(snapshot);
    if (remaining.empty() || remaining.front().kind != proxy::kServices) services.settle();
    snapshot.run(edits);
    if (remaining.empty()) co_return edits;
    carry_out(remaining.front(), snapshot, services);
  }
}

std::vector<nodes::Edit> net_edits(const std::vector<nodes::Edit>& edits) {
  std::vector<nodes::Edit> net;
  for (const nodes::Edit& edit : edits) {
    const auto earlier = std::ranges::find(net, edit.mark(), &nodes::Edit::mark);
    if (earlier == net.end()) {
      net.push_back(edit);
    } else {
      earlier->after = edit.after;
      earlier->source = edit.source;
    }
  }
  std::erase_if(net, [](const nodes::Edit& edit) { return edit.before == edit.after; });
  return net;
}

/// Evictions count for every taint that is added on the way, as a pod does not come back when it goes again.
http::Task<std::expected<std::vector<NodeForecast>, std::string>> forecast_nodes(kube::Client& client,
                                                                                 const EditsByNode& edits) {
  std::vector<NodeForecast> forecasts;
  for (const auto& [name, all] : edits) {
    std::vector<api::Taint> added;
    for (const nodes::Edit& edit : all) {
      if (edit.kind == nodes::Edit::Kind::Taint && edit.after)
        added.emplace_back(edit.key, *edit.after, edit.effect);
    }
    auto evictions = co_await find_evictions(client, name, std::move(added));
    if (!evictions) co_return std::unexpected(evictions.error().message);
    NodeForecast node{name, net_edits(all), std::move(*evictions)};
    if (!node.edits.empty() || !node.evictions.empty()) forecasts.push_back(std::move(node));
  }
  co_return forecasts;
}

const api::LoadBalancer* balancer_in(const Change& change) {
  const auto* const balancer = std::get_if<std::shared_ptr<const api::LoadBalancer>>(&change.object);
  return balancer != nullptr ? balancer->get() : nullptr;
}

/// An error if what comes of a change depends on a setting of the operator's that is not known.
std::optional<std::string> unknown_setting(const std::vector<Change>& changes, const Snapshot& snapshot) {
  const bool limits_namespaces = std::ranges::any_of(snapshot.balancers.all(), [](const auto& balancer) {
    return api::find_condition(balancer->status, "NodesReady").value_or(api::Verdict()).reason ==
           "NamespaceNotAllowed";
  });
  const auto error = [](const Change& change, std::string_view what, std::string_view flags) {
    return std::format(
        "LoadBalancer {}: {} depends on the operator's settings, and its Deployment was not found. Pass its "
        "namespace with --namespace, or pass its {}",
        change.key, what, flags);
  };
  for (const Change& change : changes) {
    const api::LoadBalancer* const wanted = balancer_in(change);
    if (wanted == nullptr) continue;
    if (!snapshot.settings.knows_addresses &&
        asks_for_new_addresses(snapshot.balancers.find(change.key).get(), *wanted))
      return error(change, "whether it gets its addresses", "--agent-enabled and --agent-allowed-ranges");
    if (!snapshot.settings.knows_allowed_namespaces && limits_namespaces)
      return error(change, "whether its namespace is allowed", "--allowed-namespaces");
  }
  return std::nullopt;
}

void add_balancers_findings(const Snapshot& snapshot, Forecast& result) {
  for (const auto& balancer : snapshot.balancers.all()) {
    const loadbalancer::Assignment assignment = snapshot.assignment_of(*balancer);
    for (const std::string& node : std::views::keys(assignment.departures)) {
      if (!loadbalancer::asks_for_drain(snapshot.nodes.find(node)->labels.find(api::kDrainLabel)))
        result.leaving.push_back({balancer->key(), node});
    }
    if (!snapshot.settings.knows_addresses) continue;
    const std::string id = nodes::source_id(api::kLoadBalancers, balancer->key());
    for (api::Verdict& refusal : addresses::grant(*balancer, snapshot.address_cluster).refusals)
      result.frozen.push_back({id, std::move(refusal)});
  }
}

}  // namespace

http::Task<std::expected<Forecast, std::string>> play(kube::Client& client,
                                                      const std::vector<Change>& changes,
                                                      Snapshot& snapshot) {
  if (auto error = unknown_setting(changes, snapshot)) co_return std::unexpected(std::move(*error));
  const Balancers stored(std::from_range, snapshot.balancers.all());
  // A cluster with no proxy needs no right to their kinds.
  const bool has_proxies =
      std::ranges::any_of(stored, [](const auto& balancer) { return balancer->proxy.has_value(); }) ||
      std::ranges::any_of(changes, [](const Change& change) {
        return balancer_in(change) != nullptr && balancer_in(change)->proxy;
      });
  ObjectPlanner objects(client, snapshot);
  if (has_proxies) {
    const auto listed = co_await objects.list();
    if (!listed) co_return std::unexpected(listed.error().message);
  }
  ServicePlanner services(snapshot);
  if (const auto listed = co_await services.list(client, changes); !listed)
    co_return std::unexpected(listed.error().message);
  auto edits = co_await apply_in_order(client, changes, snapshot, services);
  if (!edits) co_return std::unexpected(edits.error());

  snapshot.replace_retyped_pods();
  const auto planned = co_await objects.plan(stored);
  if (!planned) co_return std::unexpected(planned.error().message);
  snapshot.warnings.append_range(objects.warnings);
  // Nodes may have waited for a DaemonSet to go.
  snapshot.run(*edits);

  auto changed_nodes = co_await forecast_nodes(client, *edits);
  if (!changed_nodes) co_return std::unexpected(changed_nodes.error());
  Forecast result{std::move(*changed_nodes), std::move(objects.changes), forecast_addresses(stored, snapshot),
                  services.forecasts()};
  for (const nodes::Source* source : snapshot.all_sources()) {
    if (source->frozen()) result.frozen.push_back({source->id(), *source->frozen()});
  }
  for (auto& [key, why] : objects.blocked)
    result.frozen.push_back({nodes::source_id(api::kLoadBalancers, key), std::move(why)});
  add_balancers_findings(snapshot, result);
  for (auto& [key, why] : services.refusals())
    result.frozen.push_back({nodes::source_id(proxy::kServices, key), std::move(why)});
  for (const auto& source : std::views::values(snapshot.inventory_sources)) {
    if (auto counts = source->host_counts(); counts && counts->problems.count > 0) {
      result.skipped.push_back({source->id(), std::move(counts->problems)});
    }
  }
  co_return result;
}

}  // namespace lbo::forecast
