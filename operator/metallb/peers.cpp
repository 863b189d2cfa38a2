#include "operator/metallb/peers.hpp"

#include <algorithm>
#include <format>
#include <limits>

#include "informer/kube/time.hpp"
#include "operator/api/names.hpp"
#include "operator/metallb/selectors.hpp"

namespace lbo::metallb {
namespace {

std::int64_t number_in(const api::Field& field, std::int64_t fallback = 0) {
  const std::int64_t number = field.integer(0, std::numeric_limits<std::uint32_t>::max()).value_or(0);
  return number == 0 ? fallback : number;
}

void add_password(const Source& peer, const std::string& ns, boost::json::object& spec) {
  const std::string secret = peer["passwordSecret"]["name"].text();
  if (secret.empty() && peer["password"].text().empty()) return;
  const std::string name = secret.empty() ? "bgp-" + peer.name() : secret;
  spec["passwordSecretRef"] = boost::json::object{{"name", name}};
  peer.note(secret.empty() ? "password" : "passwordSecret",
            std::format("put the password into the Secret {}/{}, under the key password", ns, name));
}

void add_bfd(const Source& peer, const std::vector<Source>& profiles, boost::json::object& spec) {
  // MetalLB's defaults.
  constexpr std::int64_t kInterval = 300;
  constexpr std::int64_t kMultiplier = 3;
  const std::string name = peer["bfdProfile"].text();
  if (name.empty()) return;
  const auto profile = std::ranges::find(profiles, name, &Source::name);
  if (profile == profiles.end())
    return peer.note("bfdProfile", std::format("there is no BFDProfile {}, so BFD is off", name));
  const std::int64_t interval = std::max(number_in((*profile)["receiveInterval"], kInterval),
                                         number_in((*profile)["transmitInterval"], kInterval));
  spec["bfd"] = boost::json::object{{"interval", std::format("{}ms", interval)},
                                    {"multiplier", number_in((*profile)["detectMultiplier"], kMultiplier)}};
  for (const std::string_view field : {"echoMode", "passiveMode"}) {
    if ((*profile)[field].flag()) profile->note(field, "left out; BFD works without it");
  }
}

void note_what_is_left_out(const Source& peer) {
  for (const std::string_view field : {"routerID", "keepaliveTime", "connectTime"}) {
    const std::string text = peer[field].text();
    if (!text.empty() && text != "0s") peer.note(field, "left out; the session works with our default");
  }
  if (peer["enableGracefulRestart"].flag()) {
    peer.note("enableGracefulRestart", "left out; an agent that stops hands its addresses over instead");
  }
}

boost::json::object spec_for(const Source& peer) {
  const std::int64_t local = number_in(peer["localASN"], number_in(peer["myASN"]));
  boost::json::object spec{{"address", peer["peerAddress"].text()}, {"localASN", local}};
  const std::int64_t asn = peer["dynamicASN"].text() == "internal" ? local : number_in(peer["peerASN"]);
  if (asn != 0) spec["asn"] = asn;
  constexpr std::int64_t kBgpPort = 179;
  if (const std::int64_t port = number_in(peer["peerPort"], kBgpPort); port != kBgpPort) spec["port"] = port;
  if (const std::string source = peer["sourceAddress"].text(); !source.empty())
    spec["sourceAddress"] = source;
  if (const auto hold = peer["holdTime"].duration({}); hold.count() != 0)
    spec["holdTime"] = kube::format_duration(hold);
  if (peer["ebgpMultiHop"].flag()) spec["multihop"] = true;
  return spec;
}

}  // namespace

void translate_peers(const Objects& objects, const std::string& ns, Translation& translation) {
  const std::vector<Source> profiles = sources_in(objects.bfd_profiles, "BFDProfile", translation.notes);
  for (const Source& peer : sources_in(objects.peers, "BGPPeer", translation.notes)) {
    if (peer["peerAddress"].text().empty()) {
      peer.note("interface",
                "the peer is left out, since a neighbor needs an address; try `address: gateway`");
      continue;
    }
    if (!peer["vrf"].text().empty()) {
      peer.note("vrf", "the peer is left out, since sessions run only in the default VRF");
      continue;
    }
    boost::json::object spec = spec_for(peer);
    add_password(peer, ns, spec);
    add_bfd(peer, profiles, spec);
    note_what_is_left_out(peer);
    // Selectors that cannot be joined get a neighbor each.
    std::vector<kube::Selector> selectors = read_selectors(peer["nodeSelectors"]);
    if (auto one = as_one_selector(selectors)) selectors = {std::move(*one)};
    for (std::size_t index = 0; index < selectors.size(); ++index) {
      if (!selectors[index].requirements.empty()) spec["nodeSelector"] = selector_json(selectors[index]);
      const std::string name = index == 0 ? peer.name() : std::format("{}-{}", peer.name(), index + 1);
      translation.manifests.push_back({{"apiVersion", api::kApiVersion},
                                       {"kind", "BGPNeighbor"},
                                       {"metadata", boost::json::object{{"name", name}}},
                                       {"spec", spec}});
    }
  }
}

}  // namespace lbo::metallb
