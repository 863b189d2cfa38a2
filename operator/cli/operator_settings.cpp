#include "operator/cli/operator_settings.hpp"

#include <algorithm>
#include <array>

#include "informer/pager.hpp"
#include "operator/api/object_meta.hpp"

namespace lbo::cli {
namespace {

constexpr std::string_view kOperatorSelector = "app.kubernetes.io/component=operator";
constexpr std::array<std::string_view, 4> kSettingFlags{"--allowed-namespaces", "--additional-tolerations",
                                                        "--agent-enabled", "--agent-allowed-ranges"};

/// A Deployment or a pod.
struct OperatorWorkload : informer::Object {
  bool deleting = false;
  /// Of the container `operator`.
  std::vector<std::string> arguments;

  static OperatorWorkload decode(kube::JsonValue json) {
    OperatorWorkload workload;
    json.fields([&](std::string_view section, kube::JsonValue content) {
      if (section == "spec") workload.read_spec(content);
      if (section != "metadata") return;
      content.fields([&](std::string_view field, kube::JsonValue value) {
        if (!workload.read_identity(field, value) && field == "deletionTimestamp") workload.deleting = true;
      });
    });
    return workload;
  }

  void read_spec(kube::JsonValue spec) {
    spec.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "template" || field == "spec") read_spec(value);
      if (field == "containers") value.items([&](kube::JsonValue container) { read_container(container); });
    });
  }

  void read_container(kube::JsonValue container) {
    bool is_operator = false;
    std::vector<std::string> given;
    container.fields([&](std::string_view field, kube::JsonValue value) {
      if (field == "name") is_operator = value.text() == "operator";
      if (field == "args") value.items([&](kube::JsonValue item) { given.emplace_back(item.text()); });
    });
    if (is_operator) arguments = std::move(given);
  }

  /// Other operators have the same label, and the chart can be given any name.
  [[nodiscard]] bool is_ours() const {
    return !deleting && std::ranges::any_of(arguments, [](const std::string& argument) {
      return argument.starts_with("--pod-cleanup-grace=");
    });
  }

  /// The rest is left out, since the operator may be of a release that has other flags.
  [[nodiscard]] std::vector<std::string> setting_flags() const {
    std::vector<std::string> kept;
    bool is_setting = false;
    for (const std::string& argument : arguments) {
      if (argument.starts_with('-'))
        is_setting =
            std::ranges::contains(kSettingFlags, std::string_view(argument).substr(0, argument.find('=')));
      if (is_setting) kept.push_back(argument);
    }
    return kept;
  }
};

/// Nothing unless all that are found agree.
http::Task<std::optional<Options>> running_options(kube::Client& client, std::string ns) {
  for (const kube::Resource& kind : std::array{api::kDeployments, api::kPods}) {
    auto listed = co_await informer::list_all<OperatorWorkload>(
        client, {.target = {kind, ns}, .query = {.label_selector = std::string(kOperatorSelector)}});
    if (!listed) continue;
    std::erase_if(*listed, [](const auto& workload) { return !workload->is_ours(); });
    if (listed->empty()) continue;
    const OperatorWorkload& first = *listed->front();
    const std::vector<std::string> flags = first.setting_flags();
    const auto agrees = [&](const auto& other) {
      return other->ns == first.ns && other->setting_flags() == flags;
    };
    if (!std::ranges::all_of(*listed, agrees)) break;

    std::vector<const char*> arguments{"lb-operator"};
    for (const std::string& flag : flags) arguments.push_back(flag.c_str());
    auto options = parse_options(static_cast<int>(arguments.size()), arguments.data());
    if (!options) break;
    options->own_namespace = first.ns;
    co_return std::move(*options);
  }
  co_return std::nullopt;
}

}  // namespace

http::Task<forecast::Settings> operator_settings(kube::Client& client, const Options& options) {
  const std::optional<Options> running =
      co_await running_options(client, options.namespace_given ? options.own_namespace : "");
  const bool gives_addresses = options.floating.agent_enabled || !options.floating.allowed_ranges.empty();
  forecast::Settings settings{
      .proxy = options.proxy,
      .addresses = options.floating,
      .own_namespace = running ? running->own_namespace : options.own_namespace,
      .knows_namespace = running || options.namespace_given,
      .knows_addresses = running || gives_addresses,
      .knows_allowed_namespaces = running || !options.proxy.allowed_namespaces.names.empty()};
  if (!running) co_return settings;
  const auto fill = [](auto& given, const auto& learnt) {
    if (given.empty()) given = learnt;
  };
  fill(settings.proxy.allowed_namespaces.names, running->proxy.allowed_namespaces.names);
  fill(settings.proxy.additional_tolerations, running->proxy.additional_tolerations);
  fill(settings.addresses.allowed_ranges, running->floating.allowed_ranges);
  settings.addresses.agent_enabled = options.floating.agent_enabled || running->floating.agent_enabled;
  co_return settings;
}

}  // namespace lbo::cli
