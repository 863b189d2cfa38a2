#include "operator/loadbalancer/status.hpp"

#include <algorithm>
#include <format>

#include "operator/api/text.hpp"

namespace lbo::loadbalancer {
namespace {

api::Verdict nodes_verdict(const Observation& seen) {
  const nodes::Progress& progress = seen.progress;
  if (seen.frozen) return *seen.frozen;
  if (auto unfinished = progress.unfinished()) return std::move(*unfinished);
  if (seen.assignment.shortfall) return *seen.assignment.shortfall;
  if (seen.assignment.desired == 0) return {true, "NoNodesRequested", "no nodes are asked for"};
  const std::string marked = api::counted(progress.marked.size(), "node") + " marked";
  if (progress.conflicts.empty()) return {true, "NodesMarked", marked};
  return {true, "TaintShared",
          std::format("{}; an older load balancer holds the taint on {}", marked,
                      api::sample_of(progress.conflicts, "; "))};
}

/// The first that is false, or else all their messages.
api::Verdict overall_verdict(const std::vector<api::Condition>& conditions) {
  std::vector<std::string> messages;
  for (const api::Condition& condition : conditions) {
    if (!condition.verdict.ok) return condition.verdict;
    messages.push_back(condition.verdict.message);
  }
  return {true, "Ready", api::sample_of(messages, "; ")};
}

boost::json::array text_array(const std::vector<std::string>& texts) {
  return boost::json::array(texts.begin(), texts.end());
}

/// An address of each family for the members that serve. If none does, an empty list would only make DNS
/// forget the name, so all are listed.
std::vector<std::string> access_addresses(const std::vector<Member>& members) {
  const bool any_serves = std::ranges::any_of(
      members, [](const Member& member) { return member.proxy_serves && !member.released; });
  std::vector<std::string> addresses;
  for (const Member& member : members) {
    if (member.released || (any_serves && !member.proxy_serves)) continue;
    if (!member.node->address.empty()) addresses.push_back(member.node->address);
    if (!member.node->other_address.empty()) addresses.push_back(member.node->other_address.str());
  }
  return addresses;
}

void add_nodes(const Observation& seen, boost::json::object& fields) {
  boost::json::array members;
  std::vector<std::string> addresses;
  for (const Member& member : seen.members) {
    members.push_back(boost::json::object{{"name", member.node->name}, {"state", name_of(member.state)}});
    if (!member.node->address.empty()) addresses.push_back(member.node->address);
  }
  boost::json::object node_statuses;
  if (!members.empty()) node_statuses["nodes"] = std::move(members);
  if (seen.assignment.pool != nullptr) store(*seen.assignment.pool, node_statuses);
  store(seen.assignment.departures, node_statuses);
  if (!node_statuses.empty()) fields["nodeStatuses"] = std::move(node_statuses);
  if (!addresses.empty()) fields["nodeIPs"] = text_array(addresses);
}

}  // namespace

nodes::Status status_of(const api::LoadBalancer& balancer, const Observation& seen) {
  nodes::Status status{.fields = {{"nodeLabel", balancer.node_label()},
                                  {"accessible", seen.proxies && seen.proxies->serving > 0}},
                       .conditions = {{"NodesReady", nodes_verdict(seen)}, {"ProxyReady", seen.proxy.ready}}};
  if (seen.providers.ready) status.conditions.push_back({"ProvidersReady", *seen.providers.ready});
  status.conditions.push_back({"Ready", overall_verdict(status.conditions)});
  // An address with no backup still answers, so this one has no part in Ready.
  if (seen.providers.backup) status.conditions.push_back({"BackupReady", *seen.providers.backup});

  add_nodes(seen, status.fields);
  const std::vector<std::string>& vips = seen.providers.vips;
  const bool lists_nodes = vips.empty() && !seen.providers.hides_nodes;
  if (const auto access = lists_nodes ? access_addresses(seen.members) : vips; !access.empty()) {
    status.fields["accessIPs"] = text_array(access);
    status.fields["accessIPsText"] = api::sample_of(access, ",");
  }
  if (!seen.providers.statuses.empty()) status.fields["providersStatuses"] = seen.providers.statuses;
  if (!seen.proxy.status.empty()) status.fields["proxyStatus"] = seen.proxy.status;
  return status;
}

}  // namespace lbo::loadbalancer
