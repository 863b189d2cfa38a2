#pragma once

#include <set>
#include <string>
#include <string_view>

#include "operator/agent/kernel/nftables.hpp"

/// Finds out what the kernel lacks, by offering it one small table for each module.
namespace lbo::agent {

/// Of those in `feature`, apart from the tunnel's.
[[nodiscard]] std::set<std::string_view> missing_optional_modules(nft::Ruleset& ruleset, bool v6);

/// Why the kernel refused the family's table, with the remedy.
[[nodiscard]] std::string explain_refusal(nft::Ruleset& ruleset, bool v6, std::error_code error);

}  // namespace lbo::agent
