#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/agent/protocol/packet.hpp"

/// As much of nftables as the agent's tables need, as values, in the terms of `nft --debug=netlink`.
namespace lbo::agent::nft {

struct Attribute {
  int type = 0;
  Packet value;
  /// If there are any, `value` is unused.
  std::vector<Attribute> nested;

  friend bool operator==(const Attribute&, const Attribute&) = default;
};

struct Expression {
  std::string_view name;
  std::vector<Attribute> attributes;

  friend bool operator==(const Expression&, const Expression&) = default;
};

using Rule = std::vector<Expression>;

/// The rule with more expressions at its end.
[[nodiscard]] Rule operator+(Rule rule, const Rule& more);

struct Hook {
  /// `filter` or `nat`.
  std::string_view type;
  std::uint32_t number = 0;
  std::int32_t priority = 0;

  friend bool operator==(const Hook&, const Hook&) = default;
};

struct Chain {
  std::vector<Rule> rules;
  /// Absent for a chain that is only gone to.
  std::optional<Hook> hook;
};

/// `nft` lists a set by these types, and the kernel knows only their sizes.
enum class Type : std::uint32_t {
  None = 0,
  Ipv4 = 7,
  Ipv6 = 8,
  Number = 19,
  Interface = 20,
  Verdict = 0xffffff00
};

struct Element {
  /// A number is kept as the 4 bytes that the kernel compares.
  Ip key;
  Ip value;
  /// In a verdict map, the chain to go to.
  std::string chain;

  friend auto operator<=>(const Element&, const Element&) = default;
};

struct Set {
  Type key = Type::Ipv4;
  Type value = Type::None;
  /// In the order of their keys.
  std::vector<Element> elements;
};

/// With no chain, it stands for no table. A name keeps its hook, or its types, for good.
struct Table {
  /// An `NFPROTO_` value.
  std::uint8_t family = 0;
  std::string name;
  std::map<std::string, Set> sets;
  std::map<std::string, Chain> chains;
};

/// A register of 16 bytes. Tests use the first, and an action that needs two values uses both.
enum class Register { First, Second };
enum class Header { Link, Network, Transport };
enum class Is { Equal, Unequal, AtMost, Above };

/// `words` is how many 4-byte words into the first register it goes.
Expression load(Header header, std::uint32_t offset, std::size_t size, std::uint32_t words = 0);
/// An `NFT_META_` key.
Expression load_meta(std::uint32_t key);
Expression load_connection_state();
/// The interface that a reply would leave by.
Expression load_reply_interface();
Expression load_value(Register into, Bytes value);
Expression mask(Bytes bits);
Expression compare(Is is, Bytes value);
/// Replaces the first `size` bytes of the registers by their hash, below `modulus`.
Expression hash(std::size_t size, std::size_t modulus);

/// Each ends the rule unless the first register is in the set, or for `not_in_set` is not.
Expression in_set(const std::string& set);
Expression not_in_set(const std::string& set);
/// Replaces the first register by the map's value.
Expression map_value(const std::string& map);
Expression map_verdict(const std::string& map);

/// To the address in the first register, and with `port` to the port in the second.
Expression dnat(std::uint8_t family, bool port);
/// Sends a copy to the neighbor in the first register, on the interface in the second. Before routing, it
/// takes 1 from the copy's TTL.
Expression duplicate();
Expression reject_with_reset();
Expression reject_with_icmp(std::uint8_t code);
Expression accept();
Expression drop();
Expression go_to(const std::string& chain);

[[nodiscard]] Attribute number(int type, std::uint32_t value);
[[nodiscard]] Attribute text(int type, std::string_view value);
[[nodiscard]] Attribute data(int type, Bytes value);
[[nodiscard]] Attribute verdict_data(int type, int code, const std::string& chain);

}  // namespace lbo::agent::nft
