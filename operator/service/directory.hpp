#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "operator/service/assignment.hpp"
#include "operator/service/endpoints.hpp"

namespace lbo::service {

/// Keeps the allocator and `Cluster::services` in step with the Services. The operator and `plan` both decide
/// through it. It does no I/O.
class Directory {
 public:
  using ServicePtr = std::shared_ptr<const Service>;

  /// `slices` has the index `kByService`.
  Directory(addresses::Cluster& cluster, const informer::Indexer<Service>& services,
            const informer::Indexer<Namespace>& namespaces, const informer::Indexer<EndpointSlice>& slices);

  /// Call it when a load balancer's spec has changed.
  void read_providers();
  /// Tells the allocator of every Service's addresses, before any is given out.
  void adopt();
  void note(const informer::Change<Service>& change);
  void endpoints_changed(const std::string& service);

  /// Decides what the Service is to have, and reserves that for it.
  Assignment settle(const Service& service);
  /// Every Service that we may have to write, in the order in which to settle them: those that have an
  /// address, those that ask for one, and the rest, each from the oldest.
  [[nodiscard]] std::vector<ServicePtr> in_order() const;
  /// The same for those that another Service's change could help.
  [[nodiscard]] std::vector<ServicePtr> waiting() const;

  [[nodiscard]] const std::vector<Provider>& providers() const { return facts_.providers; }
  /// The Services that have the address.
  [[nodiscard]] std::vector<std::string> owners_of(const Ip& address) const;

  /// What has changed since `take_changes` was last called.
  struct Changes {
    /// Those whose addresses or counts differ.
    informer::KeySet balancers;
    /// Those that share an address with one that changed.
    informer::KeySet services;
    /// An address has gained or lost an owner.
    bool owners = false;
    /// An address has lost an owner, or may now be shared.
    bool freed = false;
    /// An address that a load balancer names in `vips` has gained or lost an owner.
    bool vips = false;
  };
  Changes take_changes() { return std::exchange(changes_, {}); }

 private:
  void set_claim(const std::string& key, std::optional<Claim> claim);
  void count(const Claim& claim, int sign);
  void reserve(const std::string& key, const Service* service);
  void announce(const std::string& balancer, const Ip& address);

  addresses::Cluster& cluster_;
  const informer::Indexer<EndpointSlice>& slices_;
  Facts facts_;
  informer::KeySet waiting_;
  Changes changes_;
};

}  // namespace lbo::service
