#pragma once

#include <deque>
#include <map>
#include <utility>

#include "operator/agent/core/kernel_state.hpp"

namespace lbo::agent {

/// Joins the groups in which IPv6 addresses are asked for, so that cards and switches that snoop pass the
/// solicitations on. Backups join too: such a switch then has nothing to learn at a takeover.
class SolicitedNodeGroups {
 public:
  SolicitedNodeGroups() = default;
  SolicitedNodeGroups(const SolicitedNodeGroups&) = delete;
  SolicitedNodeGroups& operator=(const SolicitedNodeGroups&) = delete;
  ~SolicitedNodeGroups();

  void set(const KernelState& state);

 private:
  struct Socket {
    int descriptor = -1;
    int joined = 0;
  };

  /// Each interface and group, with the socket that has joined it.
  std::map<std::pair<int, Ip>, Socket*> joined_;
  std::deque<Socket> sockets_;
};

}  // namespace lbo::agent
