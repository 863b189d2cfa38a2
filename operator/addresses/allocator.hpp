#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "informer/kube/symbol.hpp"
#include "operator/net/ip.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::addresses {

/// An object that has an address, or asks for one.
struct Owner {
  enum class Kind {
    /// It is that node's own.
    Node,
    /// It is the network or broadcast address of a subnet of that node.
    Subnet,
    /// That Service's status has it.
    Service,
    /// That Service asks for it, or has it in `externalIPs`. It is given only on request.
    Wanted,
    /// That load balancer's status, orders or spec has it among its `vips`.
    Status,
    Orders,
    Request,
  };

  Owner(Kind its_kind, std::string_view its_key) : kind(its_kind), key(its_key) {}

  Kind kind;
  kube::Symbol key;

  friend auto operator<=>(const Owner&, const Owner&) = default;
};

/// Who has which address, and which to give out next. It is an index of what the cluster's objects record,
/// and stores nothing of its own. Looking up, changing and choosing take logarithmic time.
class Allocator {
 public:
  /// Past this many, the address that was freed first counts as never used.
  static constexpr std::size_t kMostFreed = 65'536;

  /// Replaces the owner's addresses, and returns whether that changed anything.
  bool set(const Owner& owner, std::vector<net::Ip> addresses);
  [[nodiscard]] std::span<const Owner> owners(const net::Ip& address) const;
  [[nodiscard]] std::span<const net::Ip> addresses(const Owner& owner) const;

  /// Call it once the Services' stored addresses have been set. A gap below one of them was probably freed
  /// before this process started, so it is given after the addresses above them.
  void finish_adoption();

  /// An address that was never used, or else the one that was freed longest ago. Never one that ends in .0 or
  /// .255, or whose IPv6 interface ID is zero.
  [[nodiscard]] std::optional<net::Ip> next_free(std::span<const net::Range> ranges, bool v6) const;
  /// How many `next_free` could give, up to 2^52. It takes time in proportion to the addresses in use.
  [[nodiscard]] std::int64_t available(std::span<const net::Range> ranges, bool v6) const;

 private:
  void take(const net::Ip& address, const Owner& owner);
  void give_up(const net::Ip& address, const Owner& owner);
  void mark_used(const net::Ip& address);
  void mark_unused(const net::Ip& address);
  [[nodiscard]] std::optional<net::Ip> first_unused(net::Ip from, const net::Ip& last) const;

  std::map<net::Ip, std::vector<Owner>> owners_;
  std::map<Owner, std::vector<net::Ip>> addresses_;
  /// The addresses that have lost their last owner, from the earliest, and each one's place in that list.
  std::list<net::Ip> freed_;
  std::map<net::Ip, std::list<net::Ip>::iterator> freed_at_;
  /// The keys of `owners_` and `freed_at_` as runs: from the first address to the one after the last.
  std::map<net::Ip, net::Ip> used_;
  /// Sorted.
  std::vector<net::Ip> adopted_;
};

}  // namespace lbo::addresses
