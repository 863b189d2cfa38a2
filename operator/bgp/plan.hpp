#pragma once

#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "informer/indexer.hpp"
#include "operator/addresses/api/report.hpp"
#include "operator/api/node.hpp"
#include "operator/bgp/neighbor.hpp"
#include "operator/nodes/status.hpp"

/// Which nodes peer with whom, and what each neighbor's status says. No I/O.
namespace lbo::bgp {

/// By neighbor. An error names the cause and the remedy.
using Passwords = std::map<std::string, std::expected<std::string, std::string>>;

/// What the ConfigMap and the Secret hold.
struct Plan {
  std::vector<Peering> peerings;
  SecretData passwords;

  [[nodiscard]] const Peering* find(std::string_view neighbor) const;
};

/// The nodes of the load balancers that announce by BGP, also those that are still draining.
[[nodiscard]] informer::KeySet speakers_in(const informer::Indexer<addresses::StoredOrders>& orders);

/// A neighbor whose spec is invalid, or whose password cannot be read, keeps what it has in `stored`, so that
/// a slip ends no session. With nothing there it gets none: no node peers without the password that was asked
/// for.
[[nodiscard]] Plan plan(const informer::Indexer<Neighbor>& neighbors, const Passwords& passwords,
                        const informer::KeySet& speakers, const informer::Indexer<api::Node>& nodes,
                        const Plan& stored);

/// By node. Null for a node whose agent is not running, since its last report then says nothing.
using ReportOf = std::function<const addresses::NodeReport*(const std::string& node)>;
using Sessions = std::map<std::string, addresses::Session>;

/// One for each of the peering's nodes.
[[nodiscard]] Sessions sessions_of(const Peering& peering, const ReportOf& report_of);

/// `fault` is what keeps the spec from taking effect, if anything.
[[nodiscard]] nodes::Status status_of(const Sessions& sessions, const std::optional<api::Verdict>& fault);

}  // namespace lbo::bgp
