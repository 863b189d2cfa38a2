#include "operator/cli/connect.hpp"

#include <format>

#include "operator/cli/embedded.hpp"

namespace lbo::cli {
namespace {

void log_unsent_write(std::string_view method, const kube::Target& target, std::string_view body) {
  std::string path(target.resource.plural);
  for (const std::string& part : {target.ns, target.name, target.subresource}) {
    if (!part.empty()) path += "/" + part;
  }
  const log::Context context{.reason = "DryRun"};
  // Whoever patches a node says it in better words.
  if (target.resource != api::kNodes) {
    log::info(context, std::format("{} {} [dry run, not sent]", method, path));
  }
  // Other bodies may hold what users put in a proxy's configuration.
  if (target.resource == api::kNodes) log::debug(context, std::format("{} {} {}", method, path, body));
}

}  // namespace

std::expected<std::unique_ptr<kube::Client>, std::string> connect(const http::Executor& executor,
                                                                  kube::Config config, const Options& options,
                                                                  kube::ClientOptions hooks) {
  hooks.user_agent = std::format("lb-operator/{}", kVersion);
  hooks.field_manager = "lb-operator";
  hooks.missing_crd_remedy = "install it with `lb-operator crds | kubectl apply --server-side -f -`";
  hooks.qps = options.qps;
  hooks.burst = options.burst;
  hooks.dry_run = options.dry_run;
  hooks.on_dry_run = log_unsent_write;
  hooks.on_warning = [](std::string_view text) {
    log::warn({.reason = "ServerWarning"}, std::format("the API server warns: {}", text));
  };
  return kube::Client::create(executor, std::move(config), std::move(hooks));
}

}  // namespace lbo::cli
