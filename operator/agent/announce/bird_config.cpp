#include "operator/agent/announce/bird_config.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>
#include <ranges>

#include <boost/asio/ip/address_v4.hpp>
#include <boost/crc.hpp>

#include "informer/kube/names.hpp"

namespace lbo::agent {
namespace {

/// Every change of a session's state gives a line of log, which is how the agent learns of it. There is no
/// kernel protocol, so BIRD neither reads nor writes the node's routes.
constexpr std::string_view kBirdPreamble = R"(log stderr all;
protocol device {}
)";
constexpr std::string_view kBfdProtocol = "protocol bfd { debug { events }; }\n";
/// Both families always: adding one later would restart the session. Without `interpret communities off`,
/// NO_EXPORT would stop a route here and not at the router.
constexpr std::string_view kSessionRules = R"(  strict bind on;
  graceful restart off;
  interpret communities off;
  connect delay time 1;
  connect retry time 5;
  error wait time 1, 8;
  debug { states, events };
  ipv4 { import none; export all; next hop self; };
  ipv6 { import none; export all; next hop self; };
)";
constexpr std::string_view kGracefulShutdown = "bgp_community.add((65535,0)); bgp_local_pref = 0; ";

/// For a node whose session has no IPv4 address to serve as one.
std::string router_id_of(std::string_view node) {
  boost::crc_32_type digest;
  digest.process_bytes(node.data(), node.size());
  // Some routers refuse an identifier that is no unicast address.
  return boost::asio::ip::address_v4((10U << 24U) | (digest.checksum() & 0xffffffU)).to_string();
}

std::string community_statement(std::string_view text) {
  std::vector<std::uint32_t> numbers;
  for (const auto piece : std::views::split(text, ':')) {
    const std::string_view digits(piece);
    const char* const end = std::to_address(digits.end());
    const auto read = std::from_chars(std::to_address(digits.begin()), end, numbers.emplace_back());
    if (read.ec != std::errc() || read.ptr != end) return "";
  }
  if (numbers.size() == 3) {
    return std::format("bgp_large_community.add(({},{},{})); ", numbers[0], numbers[1], numbers[2]);
  }
  if (numbers.size() != 2 || std::ranges::max(numbers) > 0xffff) return "";
  return std::format("bgp_community.add(({},{})); ", numbers[0], numbers[1]);
}

std::string attributes_of(const BgpRoutes& routes) {
  std::string statements(routes.graceful_shutdown ? kGracefulShutdown : "");
  for (const std::string& community : routes.communities) statements += community_statement(community);
  return statements.empty() ? "" : " { " + statements + "}";
}

std::string static_protocols(const std::vector<BgpRoutes>& routes,
                             const std::vector<net::Cidr>& allowed_ranges) {
  std::map<net::Ip, std::string> attributes;
  for (const BgpRoutes& some : routes) {
    const std::string shared = attributes_of(some);
    for (const net::Ip& address : some.addresses) {
      if (net::any_contains(allowed_ranges, address)) attributes.try_emplace(address, shared);
    }
  }
  std::string text;
  for (const bool v6 : {false, true}) {
    text += std::format("protocol static addresses{0} {{\n  ipv{0};\n", v6 ? 6 : 4);
    for (const auto& [address, statements] : attributes) {
      if (address.is_v6() != v6) continue;
      text += std::format("  route {}/{} blackhole{};\n", address.to_string(), v6 ? 128 : 32, statements);
    }
    text += "}\n";
  }
  return text;
}

std::string session_protocol(const BirdSession& session) {
  const auto& [neighbor, settings, path, password] = session;
  if (path.interface.contains('"') || (!password.empty() && bgp::password_problem(password))) return "";
  std::string text = std::format("protocol bgp {} {{\n", protocol_name(neighbor));
  if (!path.source.is_v6()) text += std::format("  router id {};\n", path.source.to_string());
  text += std::format("  local {} port {} as {};\n", path.source.to_string(), kBirdPort, settings.local_asn);
  text += std::format("  neighbor {} port {} {};\n", path.neighbor.to_string(), settings.port,
                      settings.asn ? std::format("as {}", *settings.asn) : "external");
  if (!path.interface.empty()) text += std::format("  interface \"{}\";\n", path.interface);
  text += path.multihop ? "  multihop;\n" : "  direct;\n";
  text +=
      std::format("  hold time {};\n", std::chrono::ceil<std::chrono::seconds>(settings.hold_time).count());
  if (!password.empty()) text += std::format("  password \"{}\";\n", password);
  if (settings.bfd) {
    text += std::format("  bfd {{ interval {} ms; multiplier {}; }};\n",
                        std::chrono::ceil<std::chrono::milliseconds>(settings.bfd->interval).count(),
                        settings.bfd->multiplier);
  }
  return text.append(kSessionRules).append("}\n");
}

}  // namespace

std::string protocol_name(std::string_view neighbor) {
  return "neighbor_" + kube::sha256_of(neighbor).substr(0, 16);
}

std::string bird_config(std::string_view node, const std::vector<BirdSession>& sessions,
                        const std::vector<BgpRoutes>& routes, const std::vector<net::Cidr>& allowed_ranges) {
  std::string text = std::format("router id {};\n{}", router_id_of(node), kBirdPreamble);
  if (std::ranges::any_of(sessions, [](const BirdSession& one) { return one.settings.bfd.has_value(); })) {
    text += kBfdProtocol;
  }
  text += static_protocols(routes, allowed_ranges);
  for (const BirdSession& session : sessions) text += session_protocol(session);
  return text;
}

}  // namespace lbo::agent
