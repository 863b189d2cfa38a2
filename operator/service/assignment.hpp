#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/service/choice.hpp"
#include "operator/service/status.hpp"

namespace lbo::service {

/// What is known of a Service of ours beyond its status. A new leader starts without it.
struct Claim {
  std::string balancer;
  /// As last decided. Nobody else gets them, although the status may not have them yet, or may have lost
  /// them.
  std::vector<Ip> addresses;
  /// Those in the status that the load balancer serves.
  std::vector<Ip> served;
  std::string sharing_key;
  /// Its terms of sharing were edited, so it is the one to give way if they no longer hold.
  bool edited = false;
  /// It lacks an address that another Service's change could free.
  bool waits = false;
};

/// All that `assign` reads.
struct Facts {
  const addresses::Cluster& cluster;
  const informer::Indexer<Service>& services;
  const informer::Indexer<Namespace>& namespaces;
  std::vector<Provider> providers;
  /// By Service.
  std::map<std::string, Claim> claims;
  /// The Services with a claim, by their sharing key.
  std::map<std::string, std::set<std::string>> sharers;
};

struct Assignment {
  /// `status.announced` is set only where no load balancer serves it.
  Status status;
  /// The load balancer that serves it, or that it waits for. May be empty.
  std::string balancer;
  /// The addresses that this one is to serve.
  std::vector<Ip> served;
  bool waits = false;
  /// Its load balancer is frozen, so its status stays as it is.
  bool frozen = false;
};

/// The addresses that a Service is to have. One that it has is kept unless the Service asks for another, or
/// another owner comes first for it.
[[nodiscard]] Assignment assign(const Service& service, const Facts& facts);

}  // namespace lbo::service
