#include <format>

#include <boost/json/serialize.hpp>

#include "operator/cli/commands.hpp"
#include "operator/cli/holdings_output.hpp"
#include "operator/cli/output.hpp"

namespace lbo::cli {
namespace {

void print_status_json(const forecast::Holdings& holdings) {
  boost::json::array balancers;
  for (const auto& [key, ready] : holdings.balancers) {
    balancers.push_back(boost::json::object{
        {"loadBalancer", key}, {"ready", ready.ok}, {"reason", ready.reason}, {"message", ready.message}});
  }
  boost::json::array held;
  for (const forecast::AddressHolding& address : holdings.addresses) held.push_back(holding_json(address));
  boost::json::array sessions;
  for (const auto& [node, session] : holdings.sessions) {
    sessions.push_back(boost::json::object{{"neighbor", session.neighbor},
                                           {"node", node},
                                           {"state", session.state},
                                           {"bfd", session.bfd},
                                           {"prefixes", session.prefixes},
                                           {"lastError", session.last_error}});
  }
  print_line(boost::json::serialize(
      boost::json::object{{"loadBalancers", balancers}, {"addresses", held}, {"sessions", sessions}}));
}

void print_status_tables(const forecast::Holdings& holdings) {
  if (holdings.balancers.empty()) return print_line("There is no LoadBalancer.");
  std::vector<std::vector<std::string>> rows{{"LOAD BALANCER", "READY", "MESSAGE"}};
  for (const auto& [key, ready] : holdings.balancers)
    rows.push_back({key, ready.ok ? "yes" : std::format("no ({})", ready.reason), ready.message});
  print_table(rows);
  print_holdings(holdings.addresses);
  if (holdings.sessions.empty()) return;
  rows = {{"BGP NEIGHBOR", "NODE", "STATE", "BFD", "PREFIXES", "LAST ERROR"}};
  for (const auto& [node, session] : holdings.sessions) {
    rows.push_back({session.neighbor, node, session.state, session.bfd.empty() ? "<none>" : session.bfd,
                    std::to_string(session.prefixes), session.last_error});
  }
  print_line("");
  print_table(rows);
}

}  // namespace

http::Task<int> run_status(kube::Client& client, const Options& options) {
  const auto holdings =
      co_await forecast::read_holdings(client, options.namespace_given ? options.own_namespace : "");
  if (!holdings) co_return fail(holdings.error().message);
  (options.json ? print_status_json : print_status_tables)(*holdings);
  co_return 0;
}

}  // namespace lbo::cli
