#include "operator/bgp/plan.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "informer/http/text.hpp"
#include "operator/api/text.hpp"

namespace lbo::bgp {
namespace {

constexpr std::size_t kLongestError = 256;
constexpr std::size_t kErrorsShown = 3;

std::vector<const Neighbor*> oldest_first(const informer::Indexer<Neighbor>& neighbors) {
  std::vector<const Neighbor*> sorted;
  for (const auto& neighbor : neighbors.all()) {
    if (!neighbor->deleting) sorted.push_back(neighbor.get());
  }
  std::ranges::sort(sorted, {}, [](const Neighbor* one) { return std::tie(one->created, one->name); });
  return sorted;
}

std::vector<std::string> selected_nodes(const Neighbor& neighbor, const informer::KeySet& speakers,
                                        const informer::Indexer<api::Node>& nodes) {
  std::vector<std::string> selected;
  for (const std::string& name : speakers) {
    const auto node = nodes.find(name);
    if (node && neighbor.node_selector.matches(node->labels)) selected.push_back(name);
  }
  return selected;
}

boost::json::object session_json(const std::string& node, const addresses::Session& session) {
  boost::json::object json{{"node", node}, {"state", session.state}, {"prefixes", session.prefixes}};
  if (!session.bfd.empty()) json["bfd"] = session.bfd;
  if (!session.last_error.empty()) json["lastError"] = http::bounded_text(session.last_error, kLongestError);
  return json;
}

api::Verdict verdict_on(const Sessions& sessions) {
  if (sessions.empty()) {
    return {
        false, "NoNodes",
        "no node peers with it; set `announce: BGP` on a LoadBalancer whose members match spec.nodeSelector"};
  }
  std::vector<std::string> errors;
  bool all_up = true;
  for (const auto& [node, session] : sessions) {
    all_up = all_up && session.established();
    if (session.established() && session.last_error.empty()) continue;
    errors.push_back(std::format("{}: {}", node, http::bounded_text(session.last_error, kLongestError)));
  }
  if (errors.empty()) return {true, "Established", api::counted(sessions.size(), "session") + " established"};
  return {false, all_up ? "SessionDegraded" : "SessionDown", api::sample_of(errors, "; ", kErrorsShown)};
}

}  // namespace

const Peering* Plan::find(std::string_view neighbor) const {
  const auto found = std::ranges::find(peerings, neighbor, &Peering::neighbor);
  return found == peerings.end() ? nullptr : &*found;
}

informer::KeySet speakers_in(const informer::Indexer<addresses::StoredOrders>& orders) {
  informer::KeySet speakers;
  for (const auto& stored : orders.all()) {
    if (!stored->orders || !stored->orders->bgp) continue;
    for (const addresses::Member& member : stored->orders->members) speakers.insert(member.node);
  }
  return speakers;
}

Plan plan(const informer::Indexer<Neighbor>& neighbors, const Passwords& passwords,
          const informer::KeySet& speakers, const informer::Indexer<api::Node>& nodes, const Plan& stored) {
  Plan next;
  for (const Neighbor* const neighbor : oldest_first(neighbors)) {
    const std::string& name = neighbor->name;
    const auto password = passwords.find(name);
    const bool has_password = password != passwords.end() && password->second;
    if (!neighbor->invalid && (has_password || !neighbor->password)) {
      next.peerings.push_back(
          {name, neighbor->settings, has_password, selected_nodes(*neighbor, speakers, nodes)});
      if (has_password) next.passwords[name] = *password->second;
    } else if (const Peering* const kept = stored.find(name)) {
      Peering& peering = next.peerings.emplace_back(*kept);
      if (!neighbor->invalid && kept->has_password)
        peering.nodes = selected_nodes(*neighbor, speakers, nodes);
      if (stored.passwords.contains(name)) next.passwords[name] = stored.passwords.at(name);
    }
  }
  return next;
}

Sessions sessions_of(const Peering& peering, const ReportOf& report_of) {
  Sessions sessions;
  for (const std::string& node : peering.nodes) {
    addresses::Session& session = sessions[node];
    session = {
        .neighbor = peering.neighbor, .state = "Unknown", .last_error = "the node's agent is not running"};
    const addresses::NodeReport* const report = report_of(node);
    if (report == nullptr) continue;
    session.last_error = "the node's agent has not reported the session yet";
    const auto found = std::ranges::find(report->sessions, peering.neighbor, &addresses::Session::neighbor);
    if (found != report->sessions.end()) session = *found;
  }
  return sessions;
}

nodes::Status status_of(const Sessions& sessions, const std::optional<api::Verdict>& fault) {
  boost::json::array list;
  std::int64_t established = 0;
  for (const auto& [node, session] : sessions) {
    list.emplace_back(session_json(node, session));
    established += session.established() ? 1 : 0;
  }
  return {.fields = {{"nodes", std::ssize(sessions)},
                     {"established", established},
                     {"sessions", std::move(list)}},
          .conditions = {{"Ready", fault.value_or(verdict_on(sessions))}}};
}

}  // namespace lbo::bgp
