#include "operator/api/names.hpp"

#include <format>

#include <boost/hash2/sha2.hpp>

namespace lbo::api {

std::optional<std::string> reserved_key_problem(std::string_view key) {
  if (!is_reserved(key)) return std::nullopt;
  return std::format("the prefix {} is reserved for load balancers; use a key of your own", kReservedPrefix);
}

std::string sha256_of(std::string_view text) {
  boost::hash2::sha2_256 hash;
  hash.update(text.data(), text.size());
  return to_string(hash.result());
}

std::string shortened(std::string_view text, std::size_t limit) {
  constexpr std::size_t kHashDigits = 10;
  if (text.size() <= limit) return std::string(text);
  // A DNS name may not have a dot next to a hyphen.
  std::string_view start = text.substr(0, limit - kHashDigits - 1);
  start = start.substr(0, start.find_last_not_of(".-") + 1);
  return std::format("{}-{}", start, sha256_of(text).substr(0, kHashDigits));
}

}  // namespace lbo::api
