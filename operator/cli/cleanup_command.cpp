#include <format>

#include "informer/pager.hpp"
#include "operator/api/text.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/one_off_patch.hpp"
#include "operator/cli/output.hpp"

namespace lbo::cli {

http::Task<int> run_cleanup(kube::Client& client, const Options& options) {
  const auto listed = co_await informer::list_all<api::Node>(
      client, {.target = {api::kNodes}, .page_size = api::kNodePageSize});
  if (!listed) co_return fail(listed.error().message);

  std::size_t cleaned = 0;
  int exit_code = 0;
  for (const auto& node : *listed) {
    const auto plan =
        co_await patch_once(client, *node, [](const api::Node& latest) { return nodes::plan(latest, {}); });
    if (!plan) {
      if (!plan.error().not_found()) exit_code = fail(plan.error().message);
    } else if (plan->unreadable_ledger) {
      exit_code =
          fail(std::format("node {} is left as it is: cannot read the annotation {}: {}. Use a newer "
                           "lb-operator, or remove the annotation and run this again",
                           node->name, api::kLedgerAnnotation, *plan->unreadable_ledger));
    } else if (!plan->empty()) {
      ++cleaned;
    }
  }
  print_line(std::format("{} {} of {}", options.dry_run ? "would clean" : "cleaned", cleaned,
                         api::counted(listed->size(), "node")));
  co_return exit_code;
}

}  // namespace lbo::cli
