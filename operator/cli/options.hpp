#pragma once

#include <expected>
#include <string>
#include <vector>

#include "informer/kube/config.hpp"
#include "informer/kube/selector.hpp"
#include "informer/reflector.hpp"
#include "operator/addresses/options.hpp"
#include "operator/agent/options.hpp"
#include "operator/api/taint.hpp"
#include "operator/cli/completion.hpp"
#include "operator/proxy/options.hpp"
#include "operator/runtime/leader_election.hpp"
#include "operator/runtime/log.hpp"

namespace lbo::cli {

enum class Command {
  Run,
  Crds,
  Plan,
  Explain,
  Export,
  MarkNode,
  Pods,
  Cleanup,
  Agent,
  Status,
  Drain,
  Completion
};

struct Options {
  Command command = Command::Run;

  kube::ConfigFlags connection;
  /// `--namespace`, or else the context's.
  std::string own_namespace;
  bool namespace_given = false;
  /// Where kubectl would put a manifest that names no namespace.
  std::string context_namespace;
  double qps = 0;
  int burst = 0;
  bool dry_run = false;
  log::Level log_level = log::Level::Info;
  log::Format log_format = log::Format::Text;

  std::string metrics_address = ":8080";
  std::string probe_address = ":8081";
  int workers = 8;
  bool leader_elect = false;
  runtime::LeaseOptions lease{.name = "lb-operator"};
  informer::WatchTiming timing;
  proxy::ProxyOptions proxy;
  addresses::Options floating;

  // The subcommands' own.
  agent::Options agent;
  /// The node, or the load balancer.
  std::string subject;
  std::vector<std::string> files;
  std::vector<std::string> deleted_files;
  bool recursive = false;
  bool prune = false;
  kube::Selector selector;
  bool from_metallb = false;
  bool json = false;
  std::vector<std::string> roles;
  std::vector<api::Taint> taints;
  bool wait = false;
  http::Duration timeout = std::chrono::minutes(2);
  bool undo = false;
  http::Duration drain_timeout = std::chrono::minutes(10);
  Shell shell = Shell::Bash;
};

/// `plan` exits with 1 to say that there are changes, as `kubectl diff` does.
[[nodiscard]] inline int error_exit_code(Command command) {
  return command == Command::Plan ? 2 : 1;
}

/// The error is an exit code: the help, the version or the mistake has been printed.
[[nodiscard]] std::expected<Options, int> parse_options(int argc, const char* const* argv);

}  // namespace lbo::cli
