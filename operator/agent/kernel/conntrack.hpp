#pragma once

#include <cstdint>
#include <map>

#include "operator/agent/core/kernel_state.hpp"

namespace lbo::agent {

/// By group: whether this node has an open TCP connection to one of its addresses. All are true if the kernel
/// does not say. It reads the whole table, which takes long on a busy node.
///
/// It also deletes the entries of those addresses' closed connections. A client may use the same ports again
/// with the holder, and that connection's packets must look like strays if the addresses come back here.
[[nodiscard]] std::map<std::uint32_t, bool> sweep_connections(
    const std::map<std::uint32_t, AddressList>& groups);

}  // namespace lbo::agent
