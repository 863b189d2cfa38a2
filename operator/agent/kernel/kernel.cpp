#include "operator/agent/kernel/kernel.hpp"

#include <algorithm>

#include "operator/agent/kernel/features.hpp"
#include "operator/agent/kernel/links.hpp"
#include "operator/agent/kernel/migration.hpp"

namespace lbo::agent {

KernelResult Kernel::apply(const KernelState& state) {
  TableSettings settings{.tunnel_port = tunnel_port_,
                         .picks_up_strays = read_net_setting("netfilter/nf_conntrack_tcp_loose") != 0};
  // The tunnel is never up without the rules that guard it.
  if (!state.tunnel || !tunnel_.prepare(state.tunnel->self)) tunnel_.remove();
  settings.tunnel_interface = tunnel_.index();

  KernelResult result;
  for (const bool v6 : {false, true}) {
    if (std::string error = write_table(state, v6, settings); !error.empty()) result.error = std::move(error);
  }
  result.missing = std::move(settings.missing);
  if (state.tunnel &&
      (!result.error.empty() || tunnel_.index() == 0 || !tunnel_.connect(state.tunnel->next_hops))) {
    tunnel_.remove();
    result.missing.insert(feature::kVxlan);
  }
  multicast_.set(state);
  // Until there are orders, an old route still serves the clients that know this node's MAC.
  if (!migrated_ && state.ordered) {
    remove_local_routes(ruleset_);
    migrated_ = true;
  }
  return result;
}

std::string Kernel::write_table(const KernelState& state, bool v6, TableSettings& settings) {
  Family& family = families_.at(v6 ? 1 : 0);
  const bool has_addresses = std::ranges::contains(state.groups, v6, &GroupRules::is_v6);
  if (has_addresses) {
    if (!family.missing) family.missing = missing_optional_modules(ruleset_, v6);
    settings.missing.insert_range(*family.missing);
  }
  nft::Table table = table_for(state, v6, settings);
  std::error_code error = ruleset_.change(family.table ? &*family.table : nullptr, table);
  // Someone may have changed the table, so that the difference did not fit.
  if (error && family.table) error = ruleset_.change(nullptr, table);
  family.table.reset();
  if (!error) family.table = std::move(table);
  // A kernel without IPv6 refuses that family's table, and has nothing to guard in it.
  const bool needed = has_addresses || (state.tunnel && (!v6 || state.tunnel->self.is_v6()));
  return error && needed ? explain_refusal(ruleset_, v6, error) : "";
}

bool Kernel::intact() {
  bool whole = tunnel_.intact();
  if (!whole) tunnel_.forget();
  const std::uint32_t generation = ruleset_.generation();
  if (std::exchange(checked_generation_, generation) == generation) return whole;
  for (Family& family : families_) {
    if (!family.table || family.table->chains.empty() || ruleset_.has(*family.table)) continue;
    family.table.reset();
    whole = false;
  }
  return whole;
}

void Kernel::forget_features() {
  for (Family& family : families_) family.missing.reset();
}

}  // namespace lbo::agent
