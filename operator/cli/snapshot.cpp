#include "operator/cli/snapshot.hpp"

#include <format>

#include "operator/cli/operator_settings.hpp"
#include "operator/cli/output.hpp"

namespace lbo::cli {

http::Task<std::expected<std::unique_ptr<Snapshot>, std::string>> take_snapshot(kube::Client& client,
                                                                                const Options& options) {
  forecast::Settings settings = co_await operator_settings(client, options);
  auto snapshot = co_await forecast::read_cluster(client, std::move(settings));
  if (!snapshot) co_return snapshot;
  co_await (*snapshot)->load_all(client);
  (*snapshot)->settle();
  for (const std::string& warning : (*snapshot)->warnings) print_warning(warning);
  co_return snapshot;
}

void warn_if_unreadable(const api::Node& node) {
  if (const auto ledger = nodes::read_ledger(node.ledger); !*ledger) {
    print_warning(std::format("node {}: cannot read the annotation {}: {}. Nothing is removed from this node",
                              node.name, api::kLedgerAnnotation, ledger->error()));
  }
}

boost::json::object taint_json(const api::Taint& taint) {
  return {{"key", taint.key.view()}, {"value", taint.value.view()}, {"effect", taint.effect.view()}};
}

}  // namespace lbo::cli
