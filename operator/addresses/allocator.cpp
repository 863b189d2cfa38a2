#include "operator/addresses/allocator.hpp"

#include <algorithm>
#include <utility>

namespace lbo::addresses {
namespace {

using net::Ip;
using net::Range;

constexpr std::uint64_t kMostCounted = std::uint64_t{1} << 52U;

std::uint64_t number_of(net::Bytes bytes) {
  std::uint64_t number = 0;
  for (const std::uint8_t byte : bytes) number = number << 8U | byte;
  return number;
}

/// An IPv4 address, or an IPv6 address's interface ID.
std::uint64_t low_half(const Ip& address) {
  return number_of(address.bytes().last(address.is_v6() ? 8 : 4));
}

bool is_only_on_request(const Ip& address) {
  const std::uint8_t last = address.bytes().back();
  return address.is_v6() ? low_half(address) == 0 : last == 0 || last == 255;
}

std::uint64_t count_assignable(const Range& range) {
  const std::uint64_t first = low_half(range.first);
  const std::uint64_t last = low_half(range.last);
  if (range.first.is_v6()) {
    if (!std::ranges::equal(range.first.bytes().first(8), range.last.bytes().first(8))) return kMostCounted;
    return std::min(last - first, kMostCounted) + (first == 0 ? 0 : 1);
  }
  const auto assignable_below = [](std::uint64_t end) { return end - (end + 255) / 256 - end / 256; };
  return assignable_below(last + 1) - assignable_below(first);
}

std::vector<Range> disjoint(std::span<const Range> ranges) {
  std::vector<Range> sorted(std::from_range, ranges);
  std::ranges::sort(sorted);
  std::vector<Range> merged;
  for (const Range& range : sorted) {
    if (!merged.empty() && range.first <= merged.back().last) {
      merged.back().last = std::max(merged.back().last, range.last);
    } else {
      merged.push_back(range);
    }
  }
  return merged;
}

}  // namespace

bool Allocator::set(const Owner& owner, std::vector<Ip> addresses) {
  std::erase_if(addresses, [](const Ip& address) { return !address.is_global_unicast(); });
  std::ranges::sort(addresses);
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
  const std::span<const Ip> before = this->addresses(owner);
  if (std::ranges::equal(before, addresses)) return false;

  for (const Ip& address : before) {
    if (!std::ranges::binary_search(addresses, address)) give_up(address, owner);
  }
  for (const Ip& address : addresses) {
    if (!std::ranges::binary_search(before, address)) take(address, owner);
  }
  if (addresses.empty()) {
    addresses_.erase(owner);
  } else {
    addresses_.insert_or_assign(owner, std::move(addresses));
  }
  return true;
}

std::span<const Owner> Allocator::owners(const Ip& address) const {
  const auto found = owners_.find(address);
  return found == owners_.end() ? std::span<const Owner>() : found->second;
}

std::span<const Ip> Allocator::addresses(const Owner& owner) const {
  const auto found = addresses_.find(owner);
  return found == addresses_.end() ? std::span<const Ip>() : found->second;
}

void Allocator::finish_adoption() {
  adopted_.clear();
  for (const auto& [address, owners] : owners_) {
    if (std::ranges::contains(owners, Owner::Kind::Service, &Owner::kind)) adopted_.push_back(address);
  }
}

std::optional<Ip> Allocator::next_free(std::span<const Range> ranges, bool v6) const {
  for (const bool gaps : {false, true}) {
    for (const Range& range : ranges) {
      if (range.first.is_v6() != v6) continue;
      const auto above = std::ranges::upper_bound(adopted_, range.last);
      const Ip from = gaps || above == adopted_.begin() ? range.first : std::max(range.first, *(above - 1));
      if (const auto address = first_unused(from, range.last)) return address;
    }
  }
  for (const Ip& address : freed_) {
    const auto has_it = [&](const Range& range) { return range.contains(address); };
    if (address.is_v6() == v6 && !is_only_on_request(address) && std::ranges::any_of(ranges, has_it)) {
      return address;
    }
  }
  return std::nullopt;
}

std::int64_t Allocator::available(std::span<const Range> ranges, bool v6) const {
  std::uint64_t count = 0;
  for (const Range& range : disjoint(ranges)) {
    if (range.first.is_v6() != v6) continue;
    count += count_assignable(range);
    for (auto one = owners_.lower_bound(range.first); one != owners_.end() && one->first <= range.last;
         ++one) {
      if (!is_only_on_request(one->first)) --count;
    }
  }
  return static_cast<std::int64_t>(std::min(count, kMostCounted));
}

void Allocator::take(const Ip& address, const Owner& owner) {
  std::vector<Owner>& owners = owners_[address];
  owners.push_back(owner);
  if (const auto freed = freed_at_.extract(address)) {
    freed_.erase(freed.mapped());
  } else if (owners.size() == 1) {
    mark_used(address);
  }
}

void Allocator::give_up(const Ip& address, const Owner& owner) {
  const auto found = owners_.find(address);
  std::erase(found->second, owner);
  if (!found->second.empty()) return;
  owners_.erase(found);
  freed_at_[address] = freed_.insert(freed_.end(), address);
  if (freed_.size() <= kMostFreed) return;
  mark_unused(freed_.front());
  freed_at_.erase(freed_.front());
  freed_.pop_front();
}

void Allocator::mark_used(const Ip& address) {
  const auto following = used_.extract(address.next());
  const Ip end = following ? following.mapped() : address.next();
  const auto after = used_.upper_bound(address);
  if (after != used_.begin() && std::prev(after)->second == address) {
    std::prev(after)->second = end;
  } else {
    used_.emplace(address, end);
  }
}

void Allocator::mark_unused(const Ip& address) {
  const auto run = std::prev(used_.upper_bound(address));
  const Ip end = std::exchange(run->second, address);
  if (run->first == address) used_.erase(run);
  if (address.next() != end) used_.emplace(address.next(), end);
}

std::optional<Ip> Allocator::first_unused(Ip from, const Ip& last) const {
  while (from <= last && from.is_global_unicast()) {
    const auto after = used_.upper_bound(from);
    if (after != used_.begin() && from < std::prev(after)->second) {
      from = std::prev(after)->second;
    } else if (is_only_on_request(from)) {
      from = from.next();
    } else {
      return from;
    }
  }
  return std::nullopt;
}

}  // namespace lbo::addresses
