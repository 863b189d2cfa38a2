#pragma once

#include <set>
#include <string_view>

#include "operator/agent/core/kernel_state.hpp"
#include "operator/agent/kernel/nft_model.hpp"

namespace lbo::agent {

inline constexpr std::string_view kTableName = "lb-operator";

/// What the rules depend on, besides the wanted state.
struct TableSettings {
  /// The rules that need these features are left out.
  std::set<std::string_view> missing;
  /// 0 with no tunnel.
  int tunnel_interface = 0;
  int tunnel_port = 0;
  /// `nf_conntrack_tcp_loose`: conntrack takes a stray for new. Otherwise it takes it for invalid.
  bool picks_up_strays = true;
};

/// The agent's one table of a family. It has no chain if the family needs none.
///
/// A packet for one of the addresses meets, in this order:
/// 1. `steer`, after conntrack: a packet of no connection here may go to another member.
/// 2. DNAT: kube-proxy's, and then ours for the declared ports of `vips`.
/// 3. `refuse`: a packet that is still for one of the `vips` is rejected. For a Service it is dropped, later,
///    once kube-proxy has had its say: its rules may only be late, and then the client should try again.
[[nodiscard]] nft::Table table_for(const KernelState& state, bool v6, const TableSettings& settings);

}  // namespace lbo::agent
