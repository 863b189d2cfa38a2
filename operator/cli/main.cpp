#include <iostream>

#include <malloc.h>

#include "operator/cli/commands.hpp"
#include "operator/cli/connect.hpp"
#include "operator/cli/embedded.hpp"
#include "operator/cli/output.hpp"
#include "operator/cli/pods_command.hpp"

namespace lbo::cli {
namespace {

/// By default glibc gives the memory of each list page back to the kernel, and faults it in for the next.
void keep_page_buffers() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

int run_command(Options options) {
  const auto give_up = [&](std::string_view why) {
    print_warning(why);
    return error_exit_code(options.command);
  };
  if (options.command == Command::Crds) {
    return std::cout << kCrds << std::flush ? 0 : give_up("cannot write the CRDs");
  }
  if (options.command == Command::Completion) {
    return std::cout << completion_script(options.shell) << std::flush ? 0
                                                                       : give_up("cannot write the script");
  }

  log::configure(options.log_level, options.log_format);
  auto config = kube::load_config(options.connection);
  if (!config) return give_up(config.error());
  options.context_namespace = config->default_namespace;
  options.namespace_given = !options.own_namespace.empty();
  if (!options.namespace_given) options.own_namespace = options.context_namespace;
  options.lease.ns = options.own_namespace;
  if (const auto valid = runtime::validate(options.lease); !valid) return give_up(valid.error());

  http::EventLoop loop;
  if (options.command == Command::Run) return run_operator(loop, std::move(*config), options);
  if (options.command == Command::Agent) return run_agent(loop, std::move(*config), options);
  const auto connected = connect(loop.executor(), std::move(*config), options);
  if (!connected) return give_up(connected.error());
  kube::Client& client = **connected;
  switch (options.command) {
    case Command::Plan:
      return loop.finish(run_plan(client, options));
    case Command::Explain:
      return loop.finish(run_explain(client, options));
    case Command::Status:
      return loop.finish(run_status(client, options));
    case Command::Drain:
      return loop.finish(run_drain(client, options));
    case Command::Export:
      return loop.finish((options.from_metallb ? run_metallb_export : run_export)(client, options));
    case Command::MarkNode:
      return loop.finish(run_mark_node(client, options));
    case Command::Cleanup:
      return loop.finish(run_cleanup(client, options));
    default:
      return run_pods(loop, client, {options.subject, options.own_namespace, options.wait, options.timeout});
  }
}

}  // namespace
}  // namespace lbo::cli

int main(int argc, char** argv) {
  lbo::cli::keep_page_buffers();
  try {
    auto options = lbo::cli::parse_options(argc, argv);
    return options ? lbo::cli::run_command(std::move(*options)) : options.error();
  } catch (const std::exception& bug) {
    lbo::cli::print_warning(std::string("internal error: ") + bug.what());
    return 2;
  }
}
