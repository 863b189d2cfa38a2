#include "operator/agent/kernel/features.hpp"

#include <format>
#include <vector>

#include <netinet/in.h>
// After glibc's header, so that the kernel's leaves out what both define.
#include <linux/netfilter.h>

#include "operator/agent/core/kernel_state.hpp"
#include "operator/agent/kernel/matches.hpp"
#include "operator/api/text.hpp"

namespace lbo::agent {
namespace {

struct Trial {
  std::string_view module;
  nft::Chain chain;
};

std::vector<std::string_view> refused_modules(nft::Ruleset& ruleset, bool v6,
                                              const std::vector<Trial>& trials) {
  std::vector<std::string_view> refused;
  for (const auto& [module, chain] : trials) {
    const nft::Table table{
        .family = nft::Matches(v6).family(), .name = "lb-operator-trial", .chains = {{"trial", chain}}};
    if (!ruleset.accepts(table)) refused.push_back(module);
  }
  return refused;
}

nft::Chain chain_of(nft::Rule rule) {
  return {{std::move(rule)}};
}

nft::Expression load_any_address(bool v6) {
  return nft::load_value(nft::Register::First, Ip::unspecified(v6).bytes());
}

}  // namespace

std::set<std::string_view> missing_optional_modules(nft::Ruleset& ruleset, bool v6) {
  const nft::Rule copy{load_any_address(v6), nft::load_value(nft::Register::Second, bytes_of(1)),
                       nft::duplicate()};
  return {std::from_range,
          refused_modules(ruleset, v6,
                          {{v6 ? feature::kDup6 : feature::kDup4, chain_of(copy)},
                           {v6 ? feature::kFib6 : feature::kFib4, chain_of({nft::load_reply_interface()})},
                           {feature::kHash, chain_of(nft::Matches(v6).flow_hash(2))}})};
}

std::string explain_refusal(nft::Ruleset& ruleset, bool v6, std::error_code error) {
  const std::string cause = "cannot write its nftables table: " + error.message();
  if (error == std::errc::operation_not_permitted) return cause + "; the agent needs NET_ADMIN";
  const nft::Matches match(v6);
  std::vector<std::string_view> refused = refused_modules(ruleset, v6, {{"nf_tables", {}}});
  if (refused.empty()) {
    refused =
        refused_modules(ruleset, v6,
                        {{"nft_ct", chain_of({nft::load_connection_state()})},
                         {"nft_chain_nat", {.hook = nft::Hook{"nat", NF_INET_LOCAL_OUT, 0}}},
                         {"nft_nat", chain_of({load_any_address(v6), nft::dnat(match.family(), false)})},
                         {v6 ? "nft_reject_ipv6" : "nft_reject_ipv4", chain_of({match.port_unreachable()})}});
  }
  if (refused.empty()) return cause + "; the agent needs Linux 5.12 or later";
  return std::format("{}; load the kernel's {} on the node", cause,
                     api::sample_of(std::vector<std::string>(refused.begin(), refused.end())));
}

}  // namespace lbo::agent
