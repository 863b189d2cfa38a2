#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/addresses/api/orders.hpp"
#include "operator/api/providers.hpp"

namespace lbo::addresses {

struct Holder {
  std::string node;
  std::string since;
  /// A `MoveReason`'s name.
  std::string reason;
};

struct VipStatus {
  Ip vip;
  std::string interface;
  bool active_active = false;
  bool retiring = false;
  std::vector<Peer> peers;
  /// The peers that still carry connections from their time as holder.
  std::vector<std::string> draining;
  std::vector<Holder> holders;

  [[nodiscard]] std::vector<std::string> holder_names() const;
};

/// `status.providersStatuses.floating` of a LoadBalancer. It is the record of which `vips` that one has.
struct FloatingStatus {
  struct Services {
    std::int64_t assigned = 0;
    std::int64_t available = 0;
    std::int64_t pending = 0;
  };

  std::vector<VipStatus> addresses;
  api::Announce announce = api::Announce::Layer2;
  std::chrono::nanoseconds heartbeat = std::chrono::milliseconds(100);
  std::chrono::nanoseconds drain_for{};
  std::optional<std::int64_t> backups;
  std::optional<Services> services;

  /// From a LoadBalancer's whole status. What cannot be read is left out.
  static FloatingStatus read(const boost::json::object& status);
  [[nodiscard]] boost::json::object to_json() const;

  [[nodiscard]] const VipStatus* find(const Ip& vip) const;
};

}  // namespace lbo::addresses
