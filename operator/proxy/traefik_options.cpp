#include "operator/proxy/traefik_options.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value.hpp>

#include "operator/net/ip.hpp"
#include "operator/proxy/given_template.hpp"
#include "operator/proxy/naming.hpp"

namespace lbo::proxy {

namespace {

using boost::algorithm::to_lower_copy;

/// Where Traefik serves its API, ping and metrics unless it is told otherwise.
constexpr std::string_view kInternalAddress = ":8080";

/// The kubelet expands `$(NAME)` in arguments, and turns `$$` into `$`.
std::string literal_argument(std::string_view text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "$(" || text.substr(i, 2) == "$$") escaped += '$';
    escaped += text[i];
  }
  return escaped;
}

/// Traefik puts only one address in a Gateway's status.
std::string first_vip(const api::Providers& providers) {
  if (providers.floating && !providers.floating->vips.empty()) return providers.floating->vips.front();
  const auto first_of = [](const auto& provider) {
    return provider.vip.empty() && !provider.vips.empty() ? provider.vips.front() : provider.vip;
  };
  if (providers.external) return first_of(*providers.external);
  return providers.ipvsdr ? first_of(*providers.ipvsdr) : "";
}

}  // namespace

TraefikOptions::TraefikOptions(const api::LoadBalancer& balancer) {
  set_preset(balancer);
  for (const auto& [key, text] : balancer.proxy->config) options_[to_lower_copy(key)] = {key, text};
  read_arguments(items_of(given_traefik(*balancer.proxy), "args"));

  const std::string status_address = "providers.kubernetesgateway.statusaddress";
  const std::string vip = first_vip(balancer.providers);
  if (balancer.proxy->gateway_api && !vip.empty() && !is_on(status_address)) {
    set(status_address + (net::Ip::parse(vip) ? ".ip" : ".hostname"), vip);
  }

  // Traefik would open this entry point by itself. It is spelt out, so that its port is declared.
  const auto is_internal = [this](const std::string& feature) {
    return is_on(feature) && value(feature + ".entrypoint", kTraefik) == kTraefik;
  };
  if (is_internal("ping") || is_internal("metrics.prometheus") || is_on("api.insecure") ||
      is_on("providers.rest.insecure")) {
    set_default("entrypoints.traefik.address", std::string(kInternalAddress));
  }
}

void TraefikOptions::set_preset(const api::LoadBalancer& balancer) {
  const api::ProxySpec& proxy = *balancer.proxy;
  set("global.checknewversion", "false");
  set("global.sendanonymoususage", "false");
  set("entrypoints.web.address", std::format(":{}", proxy.http_port));
  set("entrypoints.websecure.address", std::format(":{}", proxy.https_port));
  set("entrypoints.websecure.http.tls", "true");
  // An Ingress that names no entry point would otherwise be served on every one, the metrics port included.
  set("entrypoints.web.asdefault", "true");
  set("entrypoints.websecure.asdefault", "true");
  set("providers.kubernetesingress", "true");
  set("providers.kubernetesingress.ingressclass", ingress_class_name(balancer));

  for (const api::ForwardedPort& port : proxy.ports) {
    set(std::format("entrypoints.{}.address", port.name),
        std::format(":{}/{}", port.port, to_lower_copy(port.protocol)));
  }
  if (proxy.metrics_port != 0) {
    set("entrypoints.metrics.address", std::format(":{}", proxy.metrics_port));
    set("metrics.prometheus.entrypoint", "metrics");
  }
  if (proxy.gateway_api) set("providers.kubernetesgateway", "true");
}

/// Reads `--key=value`, `--key value` and `--key`.
void TraefikOptions::read_arguments(const boost::json::array& arguments) {
  Option* awaits_value = nullptr;
  for (const boost::json::value& item : arguments) {
    std::string_view argument = item.is_string() ? std::string_view(item.get_string()) : std::string_view();
    if (!argument.starts_with('-')) {
      if (awaits_value != nullptr) awaits_value->value = argument;
      awaits_value = nullptr;
      continue;
    }
    argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
    const std::size_t equals = argument.find('=');
    const bool is_bare = equals == std::string_view::npos;
    const std::string key(argument.substr(0, equals));
    const std::string lower = to_lower_copy(key);
    // Traefik adds to a list that is given twice, so the earlier argument must still be passed.
    if (const auto earlier = options_.find(lower);
        earlier != options_.end() && !earlier->second.in_template) {
      overridden_.push_back(earlier->second);
    }
    Option& option =
        options_[lower] = {key, std::string(is_bare ? "true" : argument.substr(equals + 1)), true};
    awaits_value = is_bare ? &option : nullptr;
  }
}

std::string_view TraefikOptions::value(std::string_view key, std::string_view fallback) const {
  const auto found = options_.find(key);
  return found == options_.end() ? fallback : found->second.value;
}

std::vector<std::string> TraefikOptions::list(std::string_view key) const {
  std::vector<std::string> items;
  for (const auto item : std::views::split(value(key), ',')) {
    std::string text(item.begin(), item.end());
    std::erase(text, ' ');
    if (!text.empty()) items.push_back(std::move(text));
  }
  return items;
}

bool TraefikOptions::is_on(const std::string& feature) const {
  if (has(feature)) return to_lower_copy(std::string(value(feature))) != "false";
  return !names_in(feature).empty();
}

std::vector<std::string> TraefikOptions::names_in(const std::string& section) const {
  const std::string prefix = section + ".";
  std::vector<std::string> names;
  for (auto at = options_.lower_bound(prefix); at != options_.end() && at->first.starts_with(prefix); ++at) {
    names.push_back(at->first.substr(prefix.size(), at->first.find('.', prefix.size()) - prefix.size()));
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

std::vector<EntryPoint> TraefikOptions::entry_points() const {
  std::vector<EntryPoint> found;
  for (const std::string& name : names_in("entrypoints")) {
    if (auto one = entry_point(name)) found.push_back(std::move(*one));
  }
  return found;
}

/// An address is `[host]:port[/tcp|/udp]`.
std::optional<EntryPoint> TraefikOptions::entry_point(const std::string& name) const {
  const std::string address = to_lower_copy(std::string(value(std::format("entrypoints.{}.address", name))));
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos) return std::nullopt;
  Port port{.protocol = address.ends_with("/udp") ? "UDP" : "TCP"};
  std::from_chars(address.data() + colon + 1, address.data() + address.size(), port.number);
  if (port.number < 1 || port.number > 65535) return std::nullopt;

  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  // The kubelet expands a variable in an argument, but not in a probe.
  if (is_wildcard(host) || host.contains('$')) host.clear();
  if (net::Ip::parse(host)) port.host_ip = host;
  return EntryPoint{name, std::move(host), std::move(port)};
}

/// Traefik keeps the case of a name, such as an entry point's, from the first key that has it. So a key that
/// we add spells its section as the user did.
std::string TraefikOptions::spelling_of(const std::string& key) const {
  const std::size_t end = key.find('.', key.find('.') + 1);
  if (end == std::string::npos) return key;
  const std::string section = key.substr(0, end + 1);
  const auto sibling = options_.lower_bound(section);
  if (sibling == options_.end() || !sibling->first.starts_with(section)) return key;
  return sibling->second.key.substr(0, end) + key.substr(end);
}

bool TraefikOptions::set(const std::string& key, std::string value) {
  if (const auto found = options_.find(key); found != options_.end() && found->second.in_template)
    return false;
  Option option{spelling_of(key), std::move(value)};
  options_[key] = std::move(option);
  return true;
}

void TraefikOptions::set_default(const std::string& key, std::string value) {
  if (!has(key)) set(key, std::move(value));
}

boost::json::array TraefikOptions::arguments() const {
  boost::json::array arguments;
  const auto add = [&](const Option& option) {
    if (option.in_template) return;
    arguments.emplace_back(literal_argument(std::format("--{}={}", option.key, option.value)));
  };
  std::ranges::for_each(options_ | std::views::values, add);
  std::ranges::for_each(overridden_, add);
  return arguments;
}

std::optional<std::string> traefik_option_problem(std::string_view key) {
  if (!key.empty() && !key.starts_with('-') && key.find_first_of("= \t\n") == std::string_view::npos) {
    return std::nullopt;
  }
  return "must be the name of a static option without its leading dashes, such as log.level";
}

}  // namespace lbo::proxy
