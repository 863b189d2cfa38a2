#pragma once

#include <map>
#include <string>
#include <vector>

#include "informer/kube/client.hpp"
#include "operator/addresses/api/orders.hpp"
#include "operator/addresses/api/report.hpp"
#include "operator/api/condition.hpp"

/// Who holds each address now. It goes by the agents' own reports, so it is right while no operator runs.
namespace lbo::forecast {

struct AddressHolding {
  net::Ip address;
  std::string balancer;
  /// The Services that have it; none for one of `vips`.
  std::vector<std::string> services;
  std::vector<std::string> holders;
  /// Of the last move. `since` is empty until the operator has recorded that.
  std::string since;
  std::string reason;
  /// The nodes that could take it over now.
  std::vector<std::string> backups;
  /// Its other candidates, each with what stops it.
  std::map<std::string, std::string> unable;

  [[nodiscard]] bool concerns(const std::string& node) const;
};

struct NodeSession {
  std::string node;
  addresses::Session session;
};

struct Holdings {
  /// Each load balancer's Ready condition, by key.
  std::map<std::string, api::Verdict> balancers;
  /// In their numeric order.
  std::vector<AddressHolding> addresses;
  std::vector<NodeSession> sessions;
};

struct OrdersInForce {
  /// The operator's; empty if there are no orders.
  std::string ns;
  std::vector<addresses::Orders> all;
};

/// Looks in `likely_namespace` first, unless that is empty, and then in all. Orders in several namespaces are
/// an error, since only those in the operator's count.
http::Task<kube::Result<OrdersInForce>> read_orders(kube::Client& client, std::string likely_namespace);

/// `likely_namespace` is as for `read_orders`.
http::Task<kube::Result<Holdings>> read_holdings(kube::Client& client, std::string likely_namespace);

}  // namespace lbo::forecast
