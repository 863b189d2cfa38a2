#include <format>

#include <boost/json/serialize.hpp>

#include "operator/addresses/grant.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/holdings_output.hpp"
#include "operator/cli/output.hpp"
#include "operator/cli/snapshot.hpp"
#include "operator/forecast/explanation.hpp"

namespace lbo::cli {
namespace {

void print_explanation_json(const forecast::Explanation& told) {
  const auto or_null = [](const std::string& id) {
    return id.empty() ? boost::json::value() : boost::json::value(id);
  };
  const auto marks_json = [&](const std::vector<forecast::OwnedMark>& marks) {
    boost::json::array list;
    for (const auto& [key, value, owner] : marks)
      list.push_back(boost::json::object{{"key", key}, {"value", value}, {"owner", or_null(owner)}});
    return list;
  };
  boost::json::array taints;
  for (const auto& [taint, owner] : told.taints)
    taints.emplace_back(taint_json(taint)).get_object()["owner"] = or_null(owner);
  boost::json::array pools;
  for (const auto& [balancer, member, reason] : told.pools)
    pools.push_back(boost::json::object{{"loadBalancer", balancer}, {"member", member}, {"reason", reason}});
  boost::json::object json{
      {"node", told.node}, {"labels", marks_json(told.labels)}, {"taints", taints}, {"pools", pools}};
  if (!told.annotations.empty()) json["annotations"] = marks_json(told.annotations);
  boost::json::array held;
  for (const forecast::AddressHolding& address : told.addresses) held.push_back(holding_json(address));
  if (!held.empty()) json["addresses"] = std::move(held);
  print_line(boost::json::serialize(json));
}

void print_explanation_tables(const forecast::Explanation& told) {
  const auto or_others = [](const std::string& id) {
    return id.empty() ? "<not ours>" : nodes::source_title(id);
  };
  std::vector<std::vector<std::string>> rows{{"KIND", "MARK", "OWNER"}};
  for (const auto& [key, value, owner] : told.labels)
    rows.push_back({"label", std::format("{}={}", key, value), or_others(owner)});
  for (const auto& [taint, owner] : told.taints)
    rows.push_back({"taint", taint.to_string(), or_others(owner)});
  for (const auto& [key, value, owner] : told.annotations)
    rows.push_back({"annotation", std::format("{}={}", key, value), or_others(owner)});
  print_table(rows);
  if (told.pools.empty()) return;

  rows = {{"LOAD BALANCER", "MEMBER", "WHY"}};
  for (const auto& [balancer, member, reason] : told.pools)
    rows.push_back({balancer, member ? "yes" : "no", reason});
  print_line("");
  print_table(rows);
  print_holdings(told.addresses);
}

}  // namespace

http::Task<int> run_explain(kube::Client& client, const Options& options) {
  const auto snapshot = co_await take_snapshot(client, options);
  if (!snapshot) co_return fail(snapshot.error());
  const auto node = (*snapshot)->nodes.find(options.subject);
  if (!node) {
    co_return fail(std::format("node {} not found; `kubectl get nodes` lists them", options.subject));
  }

  warn_if_unreadable(*node);
  forecast::Explanation told = forecast::explain_node(**snapshot, *node);
  const auto& settings = (*snapshot)->settings;
  if (std::ranges::any_of((*snapshot)->balancers.all(),
                          [](const auto& balancer) { return addresses::has_floating_address(*balancer); })) {
    const auto holdings =
        co_await forecast::read_holdings(client, settings.knows_namespace ? settings.own_namespace : "");
    if (holdings) {
      told.add_addresses(*holdings);
    } else {
      print_warning(holdings.error().message + ". The addresses are left out");
    }
  }
  (options.json ? print_explanation_json : print_explanation_tables)(told);
  co_return 0;
}

}  // namespace lbo::cli
