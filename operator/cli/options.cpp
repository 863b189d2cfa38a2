#include "operator/cli/options.hpp"

#include <format>
#include <ranges>

#include <CLI/CLI.hpp>

#include "informer/kube/labels.hpp"
#include "operator/api/text.hpp"
#include "operator/cli/embedded.hpp"
#include "operator/cli/output.hpp"

namespace lbo::cli {
namespace {

constexpr int kUsageError = 2;

template <class T>
T accepted(const std::string& flag, std::expected<T, std::string> parsed) {
  if (!parsed) throw CLI::ValidationError(flag, parsed.error());
  return std::move(*parsed);
}

std::expected<std::string, std::string> unless(const std::optional<std::string>& problem,
                                               const std::string& text) {
  if (problem) return std::unexpected(std::format("\"{}\": {}", text, *problem));
  return text;
}

std::expected<std::string, std::string> parse_name(const std::string& text) {
  return unless(kube::object_name_problem(text), text);
}

std::expected<std::string, std::string> parse_role(const std::string& role) {
  return unless(kube::label_key_problem(std::string(api::kRoleLabelPrefix) + role), role);
}

/// `parse` gives an `expected`. An empty value, as a template renders one that is not set, is no value.
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, auto& value, auto parse,
                        const std::string& help) {
  const auto take = [&value, flag, parse](const std::string& text) {
    if (!text.empty()) value = accepted(flag, parse(text));
  };
  return app.add_option_function<std::string>(flag, take, help)->expected(0, 1);
}

/// A comma list, which may be given more than once.
template <class T>
CLI::Option* add_list(CLI::App& app, const std::string& flag, std::vector<T>& values, auto parse,
                      const std::string& help) {
  const auto take = [&values, flag, parse](const CLI::results_t& lists) {
    for (const std::string& list : lists) {
      for (const auto item : std::views::split(list, ',')) {
        if (!item.empty()) values.push_back(accepted(flag, parse(std::string(item.begin(), item.end()))));
      }
    }
    return true;
  };
  return app.add_option(flag, CLI::callback_t(take), help)->expected(0, 1)->take_all();
}

template <class Duration>
void add_duration(CLI::App& app, const std::string& flag, Duration& value, std::chrono::nanoseconds least,
                  const std::string& help) {
  const auto take = [&value, flag, least](const std::string& text) {
    const auto duration = accepted(flag, kube::parse_duration(text));
    if (duration < least)
      throw CLI::ValidationError(flag, "must be at least " + kube::format_duration(least));
    value = std::chrono::ceil<Duration>(duration);
  };
  app.add_option_function<std::string>(flag, take, help)
      ->type_name("DURATION")
      ->default_str(kube::format_duration(value));
}

template <class T>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, T& value,
                        const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  const std::vector<std::string> names(std::from_range, std::views::keys(choices));
  const auto take = [=, &value](const std::string& text) {
    const auto chosen = std::ranges::find(names, text);
    if (chosen == names.end()) {
      throw CLI::ValidationError(flag, std::format("\"{}\" is not one of {}", text, api::sample_of(names)));
    }
    value = choices[chosen - names.begin()].second;
  };
  return app.add_option_function<std::string>(flag, take, help)
      ->type_name(api::sample_of(names, "|"))
      ->default_str(std::ranges::find(choices, value, &std::pair<std::string, T>::second)->first);
}

void add_common_flags(CLI::App& app, Options& options) {
  app.option_defaults()->group("For every command");
  app.add_option("--kubeconfig", options.connection.kubeconfig,
                 "Without it: $KUBECONFIG, the pod's service account, then ~/.kube/config");
  app.add_option("--context", options.connection.context, "The kubeconfig context to use");
  app.add_option("--master", options.connection.master, "The API server's URL, in place of the kubeconfig's");
  add_parsed(app, "-n,--namespace", options.own_namespace, parse_name,
             "The operator's own namespace: its Lease, and inventories' ConfigMaps and Secrets")
      ->expected(1);
  app.add_option("--kube-api-qps", options.qps, "Requests a second; 0 leaves it to the server's fairness")
      ->check(CLI::Range(0.0, 1e6).description(""));
  app.add_option("--kube-api-burst", options.burst, "Requests that may exceed that rate at once")
      ->check(CLI::Range(0, 1000000).description(""));
  app.add_flag("--dry-run", options.dry_run, "Log every write and send none");
  add_list(app, "--allowed-namespaces", options.proxy.allowed_namespaces.names, parse_name,
           "Act only on LoadBalancers in these namespaces; empty means all")
      ->type_name("NAME,...");
  app.add_flag("--agent-enabled", options.floating.agent_enabled,
               "Grant floating addresses, and label their nodes for the agent");
  add_list(app, "--agent-allowed-ranges", options.floating.allowed_ranges, net::Cidr::parse,
           "The ranges that floating addresses may come from")
      ->type_name("CIDR,...");
  using log::Level;
  add_choice(app, "--log-level", options.log_level,
             {{"debug", Level::Debug}, {"info", Level::Info}, {"warn", Level::Warn}, {"error", Level::Error}},
             "The least that is logged");
  add_choice(app, "--log-format", options.log_format,
             {{"text", log::Format::Text}, {"json", log::Format::Json}}, "The form of a log line");
}

void add_run_flags(CLI::App& app, Options& options) {
  using namespace std::chrono_literals;
  using Mode = pods::CleanupOptions::Mode;
  app.option_defaults()->group("For run");
  app.add_option("--metrics-bind-address", options.metrics_address,
                 "Where /metrics is served; 0 for nowhere");
  app.add_option("--health-probe-bind-address", options.probe_address,
                 "Where /healthz and /readyz are served; 0 for nowhere");
  app.add_option("--workers", options.workers, "Objects of each kind that are reconciled at once")
      ->check(CLI::Range(1, 256).description(""));
  app.add_flag("--leader-elect", options.leader_elect, "Write only while holding the Lease");
  add_duration(app, "--leader-elect-lease-duration", options.lease.lease_duration, 1s,
               "How long a standby waits for a silent leader");
  add_duration(app, "--leader-elect-renew-deadline", options.lease.renew_deadline, 1ms,
               "How long a leader goes on without renewing");
  add_duration(app, "--leader-elect-retry-period", options.lease.retry_period, 1ms,
               "The time between renewals");
  add_duration(app, "--watch-timeout", options.timing.watch_timeout, 1s,
               "The longest that one watch lasts, and so a dead connection");
  add_duration(app, "--resync-period", options.timing.relist_period, 1s,
               "The longest time between full lists");
  add_list(app, "--additional-tolerations", options.proxy.additional_tolerations, api::Toleration::parse,
           "Further taints that proxies tolerate")
      ->type_name("KEY[=VALUE][:EFFECT],...");
  pods::CleanupOptions& cleanup = options.proxy.cleanup;
  add_choice(app, "--pod-cleanup", cleanup.mode,
             {{"off", Mode::Off}, {"own", Mode::Own}, {"cluster", Mode::Cluster}},
             "Whose dangling DaemonSet pods are deleted");
  add_duration(app, "--pod-cleanup-interval", cleanup.interval, 1ms, "The time between sweeps");
  add_duration(app, "--pod-cleanup-grace", cleanup.grace, 0s, "How long a pod must be seen dangling");
  add_parsed(app, "--pod-cleanup-orphans", cleanup.orphans, kube::Selector::parse,
             "With cluster: also delete others' ownerless DaemonSet pods that match")
      ->type_name("SELECTOR");
}

void add_commands(CLI::App& app, Options& options) {
  app.option_defaults()->group("Options");
  const auto add = [&](Command command, const std::string& name, const std::string& help) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->footer("`lb-operator --help` lists the flags that every command takes.")
                ->preparse_callback([&options, command](std::size_t) { options.command = command; });
  };
  const auto add_output = [&](CLI::App& command) {
    add_choice(command, "-o,--output", options.json, {{"table", false}, {"json", true}},
               "The form of the answer");
  };
  const auto add_node = [&](CLI::App& command) {
    add_parsed(command, "NODE", options.subject, parse_name, "The node's name")->expected(1)->required();
  };

  add(Command::Run, "run", "Run the operator (the default)");
  add(Command::Crds, "crds", "Print the CustomResourceDefinitions");

  CLI::App& plan =
      add(Command::Plan, "plan",
          "Show what would change, and write nothing. Exits 0 for no change, 1 for some, 2 on error");
  plan.add_option("-f,--filename", options.files, "Manifests to take as applied; - for standard input")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->default_str("");
  plan.add_option("--delete", options.deleted_files, "Manifests whose objects to take as deleted")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->default_str("");
  plan.add_flag("-R,--recursive", options.recursive, "Read the subfolders of a folder too");
  plan.add_flag("--prune", options.prune,
                "Take every LoadBalancer, NodeProfile and HostInventory that the files lack as deleted")
      ->needs("--filename");
  add_output(plan);

  CLI::App& exported = add(Command::Export, "export",
                           "Print NodeProfiles that adopt the labels and taints that were set by hand");
  add_parsed(exported, "-l,--selector", options.selector, kube::Selector::parse, "Only the nodes that match")
      ->expected(1)
      ->type_name("SELECTOR");

  add_choice(exported, "--from", options.from_metallb, {{"nodes", false}, {"metallb", true}},
             "With metallb: print LoadBalancers and BGPNeighbors for MetalLB's objects");

  CLI::App& explain =
      add(Command::Explain, "explain",
          "Say which source owns each label and taint of a node, and which addresses it may hold");
  add_node(explain);
  add_output(explain);

  add_output(add(Command::Status, "status",
                 "Show who holds each address, who could take over, and the BGP sessions"));

  CLI::App& drain = add(Command::Drain, "drain",
                        "Take a node out of every load balancer, and wait until it carries no connection");
  add_node(drain);
  drain.add_flag("--undo", options.undo, "Let load balancers have the node again");
  add_duration(drain, "--timeout", options.drain_timeout, {}, "How long to wait");

  CLI::App& completion = add(Command::Completion, "completion", "Print a shell's completion script");
  add_choice(completion, "SHELL", options.shell,
             {{"bash", Shell::Bash}, {"zsh", Shell::Zsh}, {"fish", Shell::Fish}}, "The shell")
      ->default_str("")
      ->required();

  CLI::App& mark = add(Command::MarkNode, "mark-node",
                       "Wait for a node to register, give it a role and taints once, and exit");
  add_node(mark);
  add_list(mark, "--role", options.roles, parse_role, "Sets the label node-role.kubernetes.io/ROLE")
      ->expected(1)
      ->type_name("ROLE")
      ->required();
  add_list(mark, "--taint", options.taints, api::Taint::parse, "May be repeated")
      ->expected(1)
      ->type_name("KEY[=VALUE]:EFFECT");
  add_duration(mark, "--timeout", options.timeout, {}, "How long to wait for the node");

  CLI::App& pods = add(Command::Pods, "pods", "List a load balancer's current pods by node");
  pods.add_option("NAMESPACE/NAME", options.subject, "The LoadBalancer")->required();
  pods.add_flag("--wait", options.wait, "Watch until all are ready");
  add_duration(pods, "--timeout", options.timeout, {}, "How long to wait");

  add(Command::Cleanup, "cleanup", "Remove from all nodes what the ledgers record, and the reserved keys");

  CLI::App& agent = add(Command::Agent, "agent", "Hold floating addresses on this node");
  add_parsed(agent, "--node", options.agent.node, parse_name, "This node's name")
      ->expected(1)
      ->envname("NODE_NAME")
      ->required();
  add_parsed(
      agent, "--daemon-set", options.agent.daemon_set, parse_name,
      "The DaemonSet that runs the agent; without one, a stopped agent leaves nothing for a successor");
  agent.add_option("--tunnel-port", options.agent.tunnel_port, "The UDP port of the tunnel between members")
      ->check(CLI::Range(1, 65535));
  agent.add_option("--bind-address", options.agent.bind_address,
                   "Where /metrics, /healthz and /readyz are served; 0 for nowhere");
}

}  // namespace

std::expected<Options, int> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("A load balancer for Kubernetes on your own machines: nodes, proxies and addresses.",
               "lb-operator");
  app.fallthrough()->require_subcommand(0, 1);
  app.option_defaults()->always_capture_default()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", std::format("lb-operator {}", kVersion));
  add_common_flags(app, options);
  add_run_flags(app, options);
  add_commands(app, options);
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (arguments.size() > 1 && arguments[1] == kCompleteCommand) {
    for (const std::string& word : completions(app, arguments.subspan(2))) print_line(word);
    return std::unexpected(0);
  }
  try {
    app.parse(argc, argv);
    // A bare `kubectl lb` must not start an operator on someone's laptop.
    if (std::string_view(arguments[0]).ends_with("kubectl-lb") && app.get_subcommands().empty())
      throw CLI::CallForHelp();
  } catch (const CLI::Success& request) {
    return std::unexpected(app.exit(request));
  } catch (const CLI::ExtrasError&) {
    print_warning(
        std::format("unexpected argument: {} (see --help)", api::sample_of(app.remaining(true), " ")));
    return std::unexpected(kUsageError);
  } catch (const CLI::ParseError& mistake) {
    print_warning(std::format("{} (see --help)", mistake.what()));
    return std::unexpected(kUsageError);
  }
  return options;
}

}  // namespace lbo::cli
