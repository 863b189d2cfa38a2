#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "operator/agent/kernel/netlink.hpp"
#include "operator/agent/kernel/nft_model.hpp"

namespace lbo::agent::nft {

/// The kernel's nftables. A call may block for longer than a heartbeat.
class Ruleset {
 public:
  Ruleset();

  /// Sends only what differs. A null `before` stands for unknown content, which is replaced. It is one
  /// transaction, unless the socket's buffer cannot hold so many elements.
  std::error_code change(const Table* before, const Table& after);
  /// Whether the kernel would take the table. It leaves nothing behind.
  bool accepts(const Table& table);

  /// Whether the table is there with as many rules and elements.
  bool has(const Table& table);
  /// Each with its family.
  std::vector<std::pair<std::uint8_t, std::string>> tables();
  /// Changes whenever anyone changes any table.
  std::uint32_t generation();

 private:
  Netlink socket_;
  std::size_t largest_batch_;
};

}  // namespace lbo::agent::nft
