#include "operator/cli/holdings_output.hpp"

#include <format>

#include "operator/api/text.hpp"
#include "operator/cli/output.hpp"

namespace lbo::cli {

boost::json::object holding_json(const forecast::AddressHolding& address) {
  const auto list = [](const std::vector<std::string>& texts) {
    return boost::json::array(texts.begin(), texts.end());
  };
  boost::json::array unable;
  for (const auto& [node, why] : address.unable)
    unable.push_back(boost::json::object{{"node", node}, {"reason", why}});
  return {{"address", address.address.to_string()},
          {"loadBalancer", address.balancer},
          {"services", list(address.services)},
          {"holders", list(address.holders)},
          {"since", address.since},
          {"reason", address.reason},
          {"backups", list(address.backups)},
          {"unable", std::move(unable)}};
}

void print_holdings(const std::vector<forecast::AddressHolding>& addresses) {
  if (addresses.empty()) return;
  const auto cell = [](const std::string& text) { return text.empty() ? "<none>" : text; };
  std::vector<std::vector<std::string>> rows{
      {"ADDRESS", "OWNER", "HELD BY", "SINCE", "WHY", "COULD TAKE OVER", "CANNOT"}};
  for (const forecast::AddressHolding& one : addresses) {
    std::vector<std::string> unable;
    unable.reserve(one.unable.size());
    for (const auto& [node, why] : one.unable) unable.push_back(std::format("{}: {}", node, why));
    rows.push_back({one.address.to_string(),
                    one.services.empty() ? "LoadBalancer " + one.balancer
                                         : "Service " + api::sample_of(one.services, ","),
                    cell(api::sample_of(one.holders, ",")), cell(one.since), cell(one.reason),
                    cell(api::sample_of(one.backups, ",")), api::sample_of(unable, "; ", 3)});
  }
  print_line("");
  print_table(rows);
}

}  // namespace lbo::cli
