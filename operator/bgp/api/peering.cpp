#include "operator/bgp/api/peering.hpp"

#include <algorithm>
#include <format>
#include <limits>

#include <boost/json/serialize.hpp>

#include "informer/http/base64.hpp"
#include "informer/kube/time.hpp"
#include "operator/api/names.hpp"

namespace lbo::bgp {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kPeeringsKey = "neighbors.json";
constexpr std::string_view kGateway = "gateway";
/// Linux's TCP_MD5SIG_MAXKEYLEN.
constexpr std::size_t kLongestPassword = 80;

std::optional<std::uint32_t> read_asn(const api::Field& field) {
  return field.integer(1, std::numeric_limits<std::uint32_t>::max() - 1).transform([](std::int64_t number) {
    return static_cast<std::uint32_t>(number);
  });
}

std::optional<net::Ip> read_unicast(const api::Field& field, std::string_view remedy) {
  const auto address = net::Ip::parse(field.text());
  if (!address || !address->is_global_unicast()) field.reject(remedy);
  return address;
}

std::chrono::nanoseconds read_duration(const api::Field& field, std::chrono::nanoseconds fallback,
                                       std::chrono::nanoseconds least, std::chrono::nanoseconds most) {
  const std::chrono::nanoseconds duration = field.duration(fallback);
  if (duration < least || duration > most) {
    field.reject(
        std::format("must be from {} to {}", kube::format_duration(least), kube::format_duration(most)));
  }
  return duration;
}

std::vector<Peering> parse_peerings(std::string text) {
  const auto json = kube::parse_json(std::move(text));
  if (!json) return {};
  std::vector<Peering> peerings;
  std::vector<std::string> problems;
  for (const api::Field& item : api::Field(&*json, "", problems).items()) {
    Peering peering{.neighbor = item["neighbor"].text(),
                    .settings = SessionSettings::read(item),
                    .has_password = item["hasPassword"].flag()};
    for (const api::Field& node : item["nodes"].items()) peering.nodes.push_back(node.text());
    if (problems.empty()) peerings.push_back(std::move(peering));
    problems.clear();
  }
  return peerings;
}

}  // namespace

SessionSettings SessionSettings::read(const api::Field& spec) {
  SessionSettings settings;
  if (spec["address"].text() != kGateway) {
    settings.address =
        read_unicast(spec["address"], "must be `gateway` or a unicast address that is not link-local");
  }
  settings.port = static_cast<int>(spec["port"].integer(1, 65535).value_or(settings.port));
  settings.asn = read_asn(spec["asn"]);
  settings.local_asn = read_asn(spec["localASN"]).value_or(0);
  if (!spec["localASN"].present()) spec["localASN"].reject("is required; give the nodes' AS number");
  if (const api::Field source = spec["sourceAddress"]; source.present()) {
    settings.source_address = read_unicast(source, "must be a unicast address that is not link-local");
    if (settings.address && settings.source_address &&
        settings.address->is_v6() != settings.source_address->is_v6()) {
      source.reject("must be of the same family as address");
    }
  }
  settings.hold_time = read_duration(spec["holdTime"], settings.hold_time, 3s, 1h);
  settings.multihop = spec["multihop"].flag();
  if (const api::Field field = spec["bfd"]; field.present()) {
    Bfd& bfd = settings.bfd.emplace();
    bfd.interval = read_duration(field["interval"], bfd.interval, 10ms, 1min);
    bfd.multiplier = static_cast<int>(field["multiplier"].integer(2, 255).value_or(bfd.multiplier));
  }
  return settings;
}

boost::json::object SessionSettings::to_json() const {
  boost::json::object json{{"address", address ? address->to_string() : std::string(kGateway)},
                           {"port", port},
                           {"localASN", std::int64_t{local_asn}},
                           {"holdTime", kube::format_duration(hold_time)},
                           {"multihop", multihop}};
  if (asn) json["asn"] = std::int64_t{*asn};
  if (source_address) json["sourceAddress"] = source_address->to_string();
  if (bfd) {
    json["bfd"] = boost::json::object{{"interval", kube::format_duration(bfd->interval)},
                                      {"multiplier", bfd->multiplier}};
  }
  return json;
}

StoredPeerings StoredPeerings::decode(kube::JsonValue json) {
  StoredPeerings object;
  std::string text;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata" && section != "data") return;
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (section == "metadata") object.read_identity(field, value);
      if (section == "data" && field == kPeeringsKey) text = value.text();
    });
  });
  object.peerings = parse_peerings(std::move(text));
  return object;
}

informer::Collection StoredPeerings::collection(const std::string& ns) {
  return {.target = {api::kConfigMaps, ns},
          .query = {.field_selector = std::format("metadata.name={}", kPeeringsName)}};
}

boost::json::object peerings_data(const std::vector<Peering>& peerings) {
  boost::json::array list;
  for (const Peering& peering : peerings) {
    boost::json::object json = peering.settings.to_json();
    json["neighbor"] = peering.neighbor;
    json["hasPassword"] = peering.has_password;
    json["nodes"] = boost::json::array(peering.nodes.begin(), peering.nodes.end());
    list.emplace_back(std::move(json));
  }
  boost::json::object data;
  data[kPeeringsKey] = boost::json::serialize(list);
  return data;
}

Secret Secret::decode(kube::JsonValue json) {
  Secret secret;
  json.fields([&](std::string_view section, kube::JsonValue content) {
    if (section != "metadata" && section != "data") return;
    content.fields([&](std::string_view field, kube::JsonValue value) {
      if (section == "metadata") secret.read_identity(field, value);
      if (section == "data") secret.data.emplace(field, http::base64_decode(value.text()).value_or(""));
    });
  });
  return secret;
}

std::optional<std::string> password_problem(std::string_view password) {
  if (password.empty() || password.size() > kLongestPassword) {
    return std::format("must have 1 to {} bytes", kLongestPassword);
  }
  if (password.ends_with('\n')) return "ends in a line break; remove it";
  // BIRD's strings have no escapes.
  if (std::ranges::any_of(password, [](unsigned char byte) { return byte < ' ' || byte == '"'; })) {
    return "has a double quote or a control character, which BIRD cannot be given; choose another";
  }
  return std::nullopt;
}

}  // namespace lbo::bgp
