#include "operator/service/assignment.hpp"

#include <algorithm>
#include <expected>
#include <format>
#include <ranges>

#include "operator/addresses/grant.hpp"
#include "operator/service/ownership.hpp"

namespace lbo::service {
namespace {

using Obtained = std::expected<Ip, api::Verdict>;

std::string_view family_name(bool v6) {
  return v6 ? "IPv6" : "IPv4";
}

std::optional<Ip> of_family(const std::vector<Ip>& addresses, bool v6) {
  const auto found = std::ranges::find(addresses, v6, &Ip::is_v6);
  return found == addresses.end() ? std::nullopt : std::optional(*found);
}

/// What one load balancer would give.
struct Offer {
  const Provider* provider = nullptr;
  std::vector<Ip> addresses;
  /// The first thing that the Service asks for and does not get.
  std::optional<api::Verdict> shortfall;
  /// It lacks only a second family that it can do without.
  bool suffices = false;
};

/// The decision for one Service that is ours, or was.
class Assigner {
 public:
  Assigner(const Service& service, Choice choice, const Facts& facts)
      : service_(service),
        spec_(*service.spec),
        facts_(facts),
        choice_(std::move(choice)),
        record_(Record::of(service)) {
    std::erase_if(record_.addresses,
                  [&](const Ip& one) { return !std::ranges::contains(service.addresses, one); });
    if (record_.addresses.empty()) record_ = {};
    const auto recorded = std::ranges::find(facts.providers, record_.balancer, &Provider::key);
    if (recorded != facts.providers.end()) recorded_ = &*recorded;
    home_ = find_home();
    for (const Ip& address : service.addresses) {
      const auto rival = rival_for(address, service, home_ != nullptr ? home_->key : "", facts);
      const bool is_lost = choice_.is_ours && rival && rival->kind == Rival::Kind::Ours;
      if (!is_lost && std::ranges::contains(spec_.families, address.is_v6())) kept_.push_back(address);
    }
  }

  [[nodiscard]] Assignment decide() const {
    if (recorded_ != nullptr && recorded_->frozen) {
      return {.status = {service_.addresses},
              .balancer = recorded_->key,
              .served = record_.addresses,
              .frozen = true};
    }
    if (service_.addresses.empty() ? !choice_.is_ours : !service_.assigned && !is_taken_over()) return {};
    if (choice_.admitting.empty()) return conclude({home_, kept_, choice_.refusal});
    if (auto problem = request_problem()) {
      return conclude({home_ != nullptr || !kept_.empty() ? home_ : choice_.admitting.front(), kept_,
                       api::Verdict{false, "InvalidRequest", std::move(*problem)}});
    }
    return conclude(best_offer());
  }

 private:
  /// Whether a Service that has addresses from someone else becomes ours.
  [[nodiscard]] bool is_taken_over() const {
    return choice_.is_ours &&
           (!choice_.admitting.empty() || !spec_.load_balancer_class.empty() || !spec_.balancer.empty());
  }

  /// The load balancer that serves the addresses in the status. May be null.
  [[nodiscard]] const Provider* find_home() const {
    const auto has_one = [&](const Provider* one) {
      return std::ranges::any_of(service_.addresses, [&](const Ip& address) { return one->has(address); });
    };
    const bool is_admitting = std::ranges::contains(choice_.admitting, recorded_);
    if (is_admitting && has_one(recorded_)) return recorded_;
    if (const auto found = std::ranges::find_if(choice_.admitting, has_one);
        found != choice_.admitting.end()) {
      return *found;
    }
    // A Service that names another load balancer is served by its last one until that gives it an address.
    const bool stays = recorded_ != nullptr && choice_.is_ours && choice_.is_named &&
                       !refusal_by(*recorded_, service_, facts_.namespaces);
    return is_admitting || stays ? recorded_ : nullptr;
  }

  [[nodiscard]] std::optional<std::string> request_problem() const {
    if (!spec_.request.problem.empty()) return spec_.request.problem;
    for (const Ip& address : spec_.request.addresses) {
      if (spec_.policy == Spec::FamilyPolicy::Prefer ||
          std::ranges::contains(spec_.families, address.is_v6()))
        continue;
      return std::format(
          "{}: {} is of a family that spec.ipFamilies lacks; remove it, or set spec.ipFamilyPolicy",
          spec_.request.field, address.to_string());
    }
    return std::nullopt;
  }

  /// Its addresses are from a load balancer that still serves it, and it names another.
  [[nodiscard]] bool is_moving() const {
    return home_ != nullptr && !std::ranges::contains(choice_.admitting, home_);
  }

  [[nodiscard]] bool asks_for_address_of(const Provider& provider) const {
    return std::ranges::any_of(spec_.request.addresses, [&](const Ip& address) {
      return provider.has(address) && !std::ranges::contains(kept_, address);
    });
  }

  [[nodiscard]] std::vector<const Provider*> providers_to_ask() const {
    std::vector<const Provider*> asked;
    if (home_ != nullptr && !is_moving()) asked.push_back(home_);
    for (const Provider* const one : choice_.admitting) {
      const bool gives_any = (kept_.empty() || is_moving()) && (choice_.is_named || one->pool->auto_assign);
      if (one != home_ && (gives_any || asks_for_address_of(*one))) asked.push_back(one);
    }
    // The refusal by the one whose range has the address says the most.
    std::ranges::stable_partition(asked, [&](const Provider* one) { return asks_for_address_of(*one); });
    return asked;
  }

  [[nodiscard]] Offer best_offer() const {
    std::optional<Offer> best;
    for (const Provider* const provider :
         service_.deleting ? std::vector<const Provider*>() : providers_to_ask()) {
      Offer offer = offer_of(*provider);
      if (!offer.shortfall) return offer;
      if (!best || (offer.suffices && !best->suffices)) best = std::move(offer);
    }
    if (best && (best->suffices || (best->provider == home_ && !kept_.empty()))) return *best;
    if (best) return {kept_.empty() ? best->provider : home_, kept_, best->shortfall};
    if (!kept_.empty()) return {home_, kept_, unmet_request(*choice_.admitting.front())};
    const Provider* const first = choice_.admitting.front();
    return {
        first,
        {},
        unmet_request(*first).value_or(api::Verdict{
            false, "NotRequested",
            service_.deleting
                ? "it is being deleted"
                : std::format("LoadBalancer {} has autoAssign: false; ask for it with the annotation {}: {}",
                              first->key, kBalancerAnnotation, first->key)})};
  }

  /// For a request that no load balancer's range can meet.
  [[nodiscard]] std::optional<api::Verdict> unmet_request(const Provider& provider) const {
    for (const Ip& address : spec_.request.addresses) {
      if (std::ranges::contains(kept_, address)) continue;
      if (const Obtained obtained = requested_from(provider, address); !obtained) return obtained.error();
    }
    return std::nullopt;
  }

  [[nodiscard]] Offer offer_of(const Provider& provider) const {
    Offer offer{&provider};
    bool is_refused = false;
    for (const bool v6 : spec_.families) {
      const std::vector<Ip> current(std::from_range, kept_ | std::views::filter([&](const Ip& one) {
                                                       return one.is_v6() == v6 &&
                                                              (&provider == home_ || provider.has(one));
                                                     }));
      const std::optional<Ip> wish = of_family(spec_.request.addresses, v6);
      if (wish ? std::ranges::contains(current, *wish) : !current.empty()) {
        offer.addresses.append_range(current);
      } else if (const Obtained obtained = wish ? requested_from(provider, *wish) : any_from(provider, v6)) {
        offer.addresses.push_back(*obtained);
      } else {
        offer.addresses.append_range(current);
        if (!offer.shortfall || (wish && !is_refused)) offer.shortfall = obtained.error();
        is_refused = is_refused || wish;
      }
    }
    offer.suffices = spec_.policy == Spec::FamilyPolicy::Prefer && !is_refused && !offer.addresses.empty();
    return offer;
  }

  [[nodiscard]] Obtained requested_from(const Provider& provider, const Ip& address) const {
    const auto refuse = [&](std::string reason, std::string_view why) {
      return std::unexpected(api::Verdict{
          false, std::move(reason), std::format("{}: {} {}", spec_.request.field, address.to_string(), why)});
    };
    if (!provider.has(address)) {
      return refuse(
          "OutOfRange",
          addresses::why_not_allowed(address, facts_.cluster.options)
              .value_or(std::format(
                  "is outside services.addresses of LoadBalancer {}; choose one inside them, or add it there",
                  provider.key)));
    }
    if (const auto rival = rival_for(address, service_, provider.key, facts_))
      return refuse("AddressInUse", rival->why);
    if (auto full = past_limit(provider)) return std::unexpected(std::move(*full));
    return address;
  }

  [[nodiscard]] Obtained any_from(const Provider& provider, bool v6) const {
    if (const auto address = claimed_or_shared(provider, v6)) return *address;
    if (auto full = past_limit(provider)) return std::unexpected(std::move(*full));
    if (const auto address = facts_.cluster.allocator.next_free(provider.ranges, v6)) return *address;
    const bool has_range =
        std::ranges::any_of(provider.ranges, [&](const net::Range& one) { return one.first.is_v6() == v6; });
    return std::unexpected(
        api::Verdict{false, has_range ? "RangeFull" : "NoRange",
                     std::format("LoadBalancer {} has no {}{} address; add a range to its "
                                 "services.addresses, within agent.allowedRanges",
                                 provider.key, has_range ? "free " : "", family_name(v6))});
  }

  /// The address that it was last given, or else one of a Service with its sharing key.
  [[nodiscard]] std::optional<Ip> claimed_or_shared(const Provider& provider, bool v6) const {
    const auto usable_of = [&](const std::string& key) -> std::optional<Ip> {
      const auto claim = facts_.claims.find(key);
      const auto address =
          claim == facts_.claims.end() ? std::nullopt : of_family(claim->second.addresses, v6);
      return address && provider.has(*address) && !rival_for(*address, service_, provider.key, facts_)
                 ? address
                 : std::nullopt;
    };
    if (const auto own = usable_of(service_.key())) return own;
    const auto sharers = facts_.sharers.find(spec_.sharing.key);
    if (sharers == facts_.sharers.end()) return std::nullopt;
    for (const std::string& key : sharers->second) {
      if (const auto shared = usable_of(key)) return shared;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<api::Verdict> past_limit(const Provider& provider) const {
    const auto claim = facts_.claims.find(service_.key());
    const bool is_counted = claim != facts_.claims.end() && claim->second.balancer == provider.key &&
                            claim->second.addresses.size() >= spec_.families.size();
    if (is_counted || facts_.cluster.services_of(provider.key).addresses + std::ssize(spec_.families) <=
                          addresses::kMostAddresses) {
      return std::nullopt;
    }
    return api::Verdict{
        false, "TooManyAddresses",
        std::format("LoadBalancer {} is at its limit of {} addresses; use a second load balancer",
                    provider.key, addresses::kMostAddresses)};
  }

  /// Why an address that the Service keeps is not as it should be. `served` is cleared if it must not answer.
  [[nodiscard]] std::optional<api::Verdict> fault_of(const Ip& address, const Provider* provider,
                                                     bool& served) const {
    const auto fault = [&](std::string reason, std::string_view why) {
      return api::Verdict{false, std::move(reason),
                          std::format("{} is kept, but {}", address.to_string(), why)};
    };
    const auto rival = rival_for(address, service_, provider != nullptr ? provider->key : "", facts_);
    const auto forbidden = addresses::why_not_allowed(address, facts_.cluster.options);
    const bool in_range = provider != nullptr && provider->has(address);
    served = provider != nullptr && !forbidden && (!rival || rival->kind != Rival::Kind::Host) &&
             (in_range || std::ranges::contains(record_.addresses, address));
    if (forbidden) return fault("OutOfRange", *forbidden);
    if (rival) return fault("AddressInUse", rival->why);
    if (in_range) return std::nullopt;
    return fault("OutOfRange", std::format("is outside its load balancer's services.addresses; add it there, "
                                           "or ask for another with the annotation {}",
                                           kAddressesAnnotation));
  }

  [[nodiscard]] Assignment conclude(const Offer& offer) const {
    Assignment result{.status = {offer.addresses},
                      .balancer = offer.provider != nullptr ? offer.provider->key : "",
                      .waits = offer.shortfall.has_value()};
    // The order in the status is no reason to write it.
    if (std::ranges::is_permutation(offer.addresses, service_.addresses))
      result.status.addresses = service_.addresses;
    std::optional<api::Verdict> fault = offer.suffices ? std::nullopt : offer.shortfall;
    Record record{offer.provider != nullptr ? offer.provider->key : record_.balancer};
    for (const Ip& address : result.status.addresses) {
      bool served = false;
      auto its = fault_of(address, offer.provider, served);
      result.waits = result.waits || (its && its->reason == "AddressInUse");
      if (!fault) fault = std::move(its);
      if (served) result.served.push_back(address);
      if (served || std::ranges::contains(record_.addresses, address)) record.addresses.push_back(address);
    }
    api::Verdict& assigned = result.status.assigned.emplace(fault.value_or(api::Verdict{true, "Assigned"}));
    if (!fault && offer.shortfall) assigned.message = offer.shortfall->message;
    if (!record.addresses.empty()) {
      assigned.message = record.to_string() + (assigned.message.empty() ? "" : ". " + assigned.message);
    }
    if (result.served.empty() && !offer.addresses.empty()) {
      result.status.announced = {
          false, std::string(kNotServed),
          "no load balancer serves its address: " + fault.value_or(api::Verdict()).message};
    }
    return result;
  }

  const Service& service_;
  const Spec& spec_;
  const Facts& facts_;
  Choice choice_;
  /// As far as the status still has its addresses.
  Record record_;
  /// Either may be null.
  const Provider* recorded_ = nullptr;
  const Provider* home_ = nullptr;
  /// The addresses in its status that it may keep.
  std::vector<Ip> kept_;
};

}  // namespace

Assignment assign(const Service& service, const Facts& facts) {
  if (!service.spec) return {};
  Choice choice = choose(service, facts.providers, facts.namespaces);
  if (!choice.is_ours && (!service.assigned || !service.spec->load_balancer_class.empty())) return {};
  return Assigner(service, std::move(choice), facts).decide();
}

}  // namespace lbo::service
