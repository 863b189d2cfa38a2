#include "operator/agent/protocol/packet.hpp"

namespace lbo::agent {
namespace {

std::size_t sum_of_words(Bytes bytes) {
  std::size_t sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
  return sum;
}

std::uint16_t folded(std::size_t sum) {
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return static_cast<std::uint16_t>(~sum);
}

}  // namespace

std::uint16_t checksum_of(Bytes message) {
  return folded(sum_of_words(message));
}

std::uint16_t checksum_of(Bytes message, const Ip& from, const Ip& to, int protocol) {
  return folded(sum_of_words(message) + sum_of_words(from.bytes()) + sum_of_words(to.bytes()) + protocol +
                message.size());
}

void put_checksum(Packet& message, std::size_t offset, std::uint16_t checksum) {
  message.at(offset) = static_cast<std::uint8_t>(checksum >> 8);
  message.at(offset + 1) = static_cast<std::uint8_t>(checksum);
}

}  // namespace lbo::agent
