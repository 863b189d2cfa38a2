#include "operator/service/ownership.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "operator/service/sharing.hpp"

namespace lbo::service {
namespace {

using addresses::Owner;

const Claim* claim_of(const Service& service, const Facts& facts) {
  const auto found = facts.claims.find(service.key());
  return found == facts.claims.end() ? nullptr : &found->second;
}

/// Among Services, the least comes first for the address.
auto precedence_for(const Ip& address, const Service& service, const Facts& facts) {
  const Claim* const claim = claim_of(service, facts);
  return std::tuple(!std::ranges::contains(service.addresses, address),
                    claim == nullptr || !std::ranges::contains(claim->addresses, address),
                    !std::ranges::contains(Record::of(service).addresses, address),
                    claim != nullptr && claim->edited, service.created, service.key());
}

std::optional<Rival> service_rival(const Ip& address, const Service& service, const std::string& balancer,
                                   const Service& other, const Facts& facts) {
  const auto rival = [&](Rival::Kind kind, std::string_view remedy) {
    return Rival{kind, std::format("belongs to Service {}; {}", other.key(), remedy)};
  };
  if (!other.spec || (!other.assigned && !choose(other, facts.providers, facts.namespaces).is_ours)) {
    return rival(Rival::Kind::Foreign, "another controller serves that one, so keep the two ranges apart");
  }
  if (precedence_for(address, service, facts) < precedence_for(address, other, facts)) return std::nullopt;
  if (const auto why = why_not_shared(service.spec->sharing, other.spec->sharing)) {
    return rival(Rival::Kind::Ours, *why);
  }
  const Claim* const claim = claim_of(other, facts);
  if (claim != nullptr && claim->balancer != balancer && std::ranges::contains(claim->served, address)) {
    return rival(Rival::Kind::Ours, std::format("to share it, use LoadBalancer {}", claim->balancer));
  }
  return std::nullopt;
}

std::optional<Rival> rival_in(const Owner& owner, const Ip& address, const Service& service,
                              const std::string& balancer, const Facts& facts) {
  const std::string_view key = owner.key.view();
  switch (owner.kind) {
    case Owner::Kind::Node:
      return Rival{Rival::Kind::Host, std::format("is the address of node {}; choose another", key)};
    case Owner::Kind::Subnet:
      return Rival{Rival::Kind::Host, "is a subnet's network or broadcast address; choose another"};
    case Owner::Kind::Request:
      if (std::ranges::contains(service.addresses, address)) break;
      [[fallthrough]];
    case Owner::Kind::Status:
    case Owner::Kind::Orders:
      return Rival{Rival::Kind::Ours,
                   std::format("is one of the vips of LoadBalancer {}; choose another", key)};
    case Owner::Kind::Service:
      if (const auto other = facts.services.find(key); other && key != service.key()) {
        return service_rival(address, service, balancer, *other, facts);
      }
      break;
    case Owner::Kind::Wanted:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rival> rival_for(const Ip& address, const Service& service, const std::string& balancer,
                               const Facts& facts) {
  std::optional<Rival> strongest;
  for (const Owner& owner : facts.cluster.allocator.owners(address)) {
    auto rival = rival_in(owner, address, service, balancer, facts);
    if (rival && (!strongest || rival->kind < strongest->kind)) strongest = std::move(rival);
  }
  return strongest;
}

}  // namespace lbo::service
