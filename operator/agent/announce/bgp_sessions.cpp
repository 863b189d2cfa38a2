#include "operator/agent/announce/bgp_sessions.hpp"

#include <algorithm>
#include <format>

namespace lbo::agent {
namespace {

constexpr const char* kIdleState = "Idle";

std::expected<BirdSession, std::string> session_with(const WantedNeighbor& neighbor, const FindPath& find,
                                                     const std::vector<BirdSession>& others) {
  if (!neighbor.password) return std::unexpected("the agent has not received the password yet");
  const auto path = find(neighbor.settings);
  if (!path) return std::unexpected(path.error());
  for (const BirdSession& other : others) {
    if (other.path.neighbor != path->neighbor) continue;
    return std::unexpected(
        std::format("the BGPNeighbor {} already has this node's session with {}; remove one", other.neighbor,
                    path->neighbor.to_string()));
  }
  return BirdSession{neighbor.name, neighbor.settings, *path, *neighbor.password};
}

/// A family that has routes, though no session carries it.
std::optional<std::string_view> family_not_carried(const std::vector<ObservedSession>& observed,
                                                   const std::vector<BgpRoutes>& routes) {
  for (const bool v6 : {false, true}) {
    const auto has_family = [&](const BgpRoutes& some) {
      return std::ranges::contains(some.addresses, v6, &net::Ip::is_v6);
    };
    const auto carries = [&](const ObservedSession& one) {
      return (v6 ? one.protocol.ipv6_routes : one.protocol.ipv4_routes).has_value();
    };
    if (std::ranges::any_of(routes, has_family) && std::ranges::none_of(observed, carries)) {
      return v6 ? "IPv6" : "IPv4";
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<WantedNeighbor> neighbors_of(std::string_view node, const std::vector<bgp::Peering>& peerings,
                                         const bgp::SecretData& passwords) {
  std::vector<WantedNeighbor> neighbors;
  for (const bgp::Peering& peering : peerings) {
    if (!std::ranges::contains(peering.nodes, node)) continue;
    WantedNeighbor& neighbor = neighbors.emplace_back(peering.neighbor, peering.settings);
    const auto found = passwords.find(peering.neighbor);
    if (!peering.has_password) {
      neighbor.password = "";
    } else if (found != passwords.end() && !bgp::password_problem(found->second)) {
      neighbor.password = found->second;
    }
  }
  return neighbors;
}

SessionPlan plan_sessions(const std::vector<WantedNeighbor>& neighbors, const FindPath& find,
                          bool bfd_ports_free) {
  SessionPlan plan;
  for (const WantedNeighbor& neighbor : neighbors) {
    auto session = session_with(neighbor, find, plan.sessions);
    if (!session) {
      plan.refused.push_back({.neighbor = neighbor.name, .state = kIdleState, .last_error = session.error()});
      continue;
    }
    if (session->settings.bfd && !bfd_ports_free) {
      session->settings.bfd.reset();
      plan.without_bfd.push_back(neighbor.name);
    }
    plan.sessions.push_back(std::move(*session));
  }
  return plan;
}

std::vector<addresses::Session> session_reports(const SessionPlan& plan,
                                                const std::vector<ObservedSession>& observed,
                                                const std::vector<BgpRoutes>& routes,
                                                const std::vector<addresses::Session>& before) {
  std::vector<addresses::Session> reports = plan.refused;
  const auto not_carried = family_not_carried(observed, routes);
  for (std::size_t index = 0; index < plan.sessions.size(); ++index) {
    const BirdSession& session = plan.sessions[index];
    const auto& [protocol, bfd] = observed.at(index);
    addresses::Session report{
        .neighbor = session.neighbor,
        .state = protocol.state.empty() ? kIdleState : protocol.state,
        .bfd = bfd,
        .prefixes = protocol.ipv4_routes.value_or(0) + protocol.ipv6_routes.value_or(0)};
    const bool without_bfd = std::ranges::contains(plan.without_bfd, session.neighbor);
    if (without_bfd) report.bfd = "Unavailable";
    if (!report.established()) {
      report.last_error =
          !protocol.last_error.empty()
              ? protocol.last_error
              : std::format("no answer from {} yet; check the router's side, the password and firewalls",
                            session.path.neighbor.to_string());
      const auto old = std::ranges::find(before, report.neighbor, &addresses::Session::neighbor);
      if (old != before.end() && old->last_error == report.last_error) report.state = old->state;
    } else if (not_carried) {
      report.last_error = std::format(
          "no session carries {} routes; turn that family on for this neighbor on the router", *not_carried);
    } else if (without_bfd) {
      report.last_error =
          "another program on the node has BFD's UDP port 3784 or 4784; stop it, or remove spec.bfd";
    }
    reports.push_back(std::move(report));
  }
  std::ranges::sort(reports, {}, &addresses::Session::neighbor);
  return reports;
}

}  // namespace lbo::agent
