#include "operator/agent/kernel/nft_model.hpp"

#include <array>
#include <utility>

#include <arpa/inet.h>
// After glibc's header, so that the kernel's leave out what both define.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

namespace lbo::agent::nft {
namespace {

/// Members agree on a hash only if it has a seed.
constexpr std::uint32_t kHashSeed = 0x6c626f;

Expression verdict(int code, const std::string& chain = {}) {
  return {"immediate",
          {number(NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT), verdict_data(NFTA_IMMEDIATE_DATA, code, chain)}};
}

Expression lookup(const std::string& set, std::vector<Attribute> more) {
  more.push_back(text(NFTA_LOOKUP_SET, set));
  more.push_back(number(NFTA_LOOKUP_SREG, NFT_REG_1));
  return {"lookup", std::move(more)};
}

}  // namespace

Rule operator+(Rule rule, const Rule& more) {
  rule.append_range(more);
  return rule;
}

Attribute number(int type, std::uint32_t value) {
  return {type, Packet(std::from_range, bytes_of(htonl(value)))};
}

Attribute text(int type, std::string_view value) {
  Attribute attribute{type, Packet(value.begin(), value.end())};
  attribute.value.push_back(0);
  return attribute;
}

Attribute data(int type, Bytes value) {
  return {.type = type, .nested = {{NFTA_DATA_VALUE, Packet(std::from_range, value)}}};
}

Attribute verdict_data(int type, int code, const std::string& chain) {
  Attribute inner{.type = NFTA_DATA_VERDICT,
                  .nested = {number(NFTA_VERDICT_CODE, static_cast<std::uint32_t>(code))}};
  if (!chain.empty()) inner.nested.push_back(text(NFTA_VERDICT_CHAIN, chain));
  return {.type = type, .nested = {std::move(inner)}};
}

Expression load(Header header, std::uint32_t offset, std::size_t size, std::uint32_t words) {
  static constexpr std::array<std::uint32_t, 3> kBases{NFT_PAYLOAD_LL_HEADER, NFT_PAYLOAD_NETWORK_HEADER,
                                                       NFT_PAYLOAD_TRANSPORT_HEADER};
  return {"payload",
          {number(NFTA_PAYLOAD_DREG, NFT_REG32_00 + words),
           number(NFTA_PAYLOAD_BASE, kBases.at(std::to_underlying(header))),
           number(NFTA_PAYLOAD_OFFSET, offset), number(NFTA_PAYLOAD_LEN, static_cast<std::uint32_t>(size))}};
}

Expression load_meta(std::uint32_t key) {
  return {"meta", {number(NFTA_META_DREG, NFT_REG_1), number(NFTA_META_KEY, key)}};
}

Expression load_connection_state() {
  return {"ct", {number(NFTA_CT_DREG, NFT_REG_1), number(NFTA_CT_KEY, NFT_CT_STATE)}};
}

Expression load_reply_interface() {
  return {"fib",
          {number(NFTA_FIB_DREG, NFT_REG_1), number(NFTA_FIB_RESULT, NFT_FIB_RESULT_OIF),
           number(NFTA_FIB_FLAGS, NFTA_FIB_F_SADDR)}};
}

Expression load_value(Register into, Bytes value) {
  return {"immediate",
          {number(NFTA_IMMEDIATE_DREG, into == Register::First ? NFT_REG_1 : NFT_REG_2),
           data(NFTA_IMMEDIATE_DATA, value)}};
}

Expression mask(Bytes bits) {
  return {"bitwise",
          {number(NFTA_BITWISE_SREG, NFT_REG_1), number(NFTA_BITWISE_DREG, NFT_REG_1),
           number(NFTA_BITWISE_LEN, static_cast<std::uint32_t>(bits.size())), data(NFTA_BITWISE_MASK, bits),
           data(NFTA_BITWISE_XOR, Packet(bits.size()))}};
}

Expression compare(Is is, Bytes value) {
  static constexpr std::array<std::uint32_t, 4> kOperators{NFT_CMP_EQ, NFT_CMP_NEQ, NFT_CMP_LTE, NFT_CMP_GT};
  return {"cmp",
          {number(NFTA_CMP_SREG, NFT_REG_1), number(NFTA_CMP_OP, kOperators.at(std::to_underlying(is))),
           data(NFTA_CMP_DATA, value)}};
}

Expression hash(std::size_t size, std::size_t modulus) {
  return {
      "hash",
      {number(NFTA_HASH_SREG, NFT_REG_1), number(NFTA_HASH_DREG, NFT_REG_1),
       number(NFTA_HASH_LEN, static_cast<std::uint32_t>(size)),
       number(NFTA_HASH_MODULUS, static_cast<std::uint32_t>(modulus)), number(NFTA_HASH_SEED, kHashSeed)}};
}

Expression in_set(const std::string& set) {
  return lookup(set, {});
}

Expression not_in_set(const std::string& set) {
  return lookup(set, {number(NFTA_LOOKUP_FLAGS, NFT_LOOKUP_F_INV)});
}

Expression map_value(const std::string& map) {
  return lookup(map, {number(NFTA_LOOKUP_DREG, NFT_REG_1)});
}

Expression map_verdict(const std::string& map) {
  return lookup(map, {number(NFTA_LOOKUP_DREG, NFT_REG_VERDICT)});
}

Expression dnat(std::uint8_t family, bool port) {
  Expression nat{"nat",
                 {number(NFTA_NAT_TYPE, NFT_NAT_DNAT), number(NFTA_NAT_FAMILY, family),
                  number(NFTA_NAT_REG_ADDR_MIN, NFT_REG_1)}};
  if (port) nat.attributes.push_back(number(NFTA_NAT_REG_PROTO_MIN, NFT_REG_2));
  return nat;
}

Expression duplicate() {
  return {"dup", {number(NFTA_DUP_SREG_ADDR, NFT_REG_1), number(NFTA_DUP_SREG_DEV, NFT_REG_2)}};
}

Expression reject_with_reset() {
  return {"reject", {number(NFTA_REJECT_TYPE, NFT_REJECT_TCP_RST)}};
}

Expression reject_with_icmp(std::uint8_t code) {
  return {"reject", {number(NFTA_REJECT_TYPE, NFT_REJECT_ICMP_UNREACH), {NFTA_REJECT_ICMP_CODE, {code}}}};
}

Expression accept() {
  return verdict(NF_ACCEPT);
}

Expression drop() {
  return verdict(NF_DROP);
}

Expression go_to(const std::string& chain) {
  return verdict(NFT_GOTO, chain);
}

}  // namespace lbo::agent::nft
