#pragma once

#include <array>
#include <optional>

#include "operator/agent/kernel/multicast.hpp"
#include "operator/agent/kernel/nftables.hpp"
#include "operator/agent/kernel/tables.hpp"
#include "operator/agent/kernel/tunnel.hpp"

namespace lbo::agent {

/// Puts a `KernelState` into Linux. It stays there when this is destroyed. Every call may block, so none is
/// for the thread that sends heartbeats.
class Kernel {
 public:
  explicit Kernel(int tunnel_port) : tunnel_(tunnel_port), tunnel_port_(tunnel_port) {}

  KernelResult apply(const KernelState& state);
  /// False if something has removed or changed a part of it. The next `apply` then writes that part again.
  bool intact();
  /// Has the next `apply` find out again what the kernel lacks.
  void forget_features();

  /// 0 with no tunnel.
  [[nodiscard]] int tunnel_interface() const { return tunnel_.index(); }

 private:
  struct Family {
    /// Absent if it is not known what the kernel has.
    std::optional<nft::Table> table;
    std::optional<std::set<std::string_view>> missing;
  };

  /// Gives why it failed, or nothing.
  std::string write_table(const KernelState& state, bool v6, TableSettings& settings);

  nft::Ruleset ruleset_;
  TunnelDevice tunnel_;
  int tunnel_port_;
  SolicitedNodeGroups multicast_;
  /// IPv4, then IPv6.
  std::array<Family, 2> families_;
  std::optional<std::uint32_t> checked_generation_;
  bool migrated_ = false;
};

}  // namespace lbo::agent
