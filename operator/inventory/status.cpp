#include "operator/inventory/status.hpp"

#include <algorithm>
#include <format>

#include "informer/http/text.hpp"
#include "operator/api/text.hpp"
#include "operator/inventory/inventory_source.hpp"

namespace lbo::inventory {
namespace {

constexpr std::size_t kMaxProblemTextSize = 512;

boost::json::array problems_json(const document::Problems& problems) {
  boost::json::array list;
  for (const auto& [host, key, message] : problems.sample) {
    boost::json::object problem{{"message", http::bounded_text(message, kMaxProblemTextSize)}};
    if (!host.empty()) problem["host"] = http::bounded_text(host, kMaxProblemTextSize);
    if (!key.empty()) problem["key"] = http::bounded_text(key, kMaxProblemTextSize);
    list.push_back(std::move(problem));
  }
  return list;
}

api::Verdict readiness(const HostCounts& counts, const nodes::Progress& progress) {
  if (auto unfinished = progress.unfinished()) return std::move(*unfinished);
  if (!progress.conflicts.empty()) {
    return {false, "Conflict",
            std::format("a later source overrides labels on {} ({}); remove the key from one of the two",
                        api::counted(progress.conflicts.size(), "node"),
                        api::sample_of(progress.conflicts, "; "))};
  }
  std::string message = std::format("{} of {} labelled", counts.matched, api::counted(counts.hosts, "host"));
  if (counts.waiting > 0) message += std::format("; {} with no node yet", counts.waiting);
  if (counts.problems.count > 0) {
    message += std::format("; {} skipped, see status.problems", counts.problems.count);
  }
  return {true, "NodesMarked", std::move(message)};
}

/// With no document, the counts of the last one stay. They are in the stored status, even after a restart.
boost::json::object last_counts(boost::json::object status) {
  status.erase("observedGeneration");
  status.erase("conditions");
  return status;
}

}  // namespace

std::optional<nodes::Status> describe(const api::HostInventory& inventory, const InventorySource& source,
                                      const nodes::Board& board) {
  if (source.is_fetching()) return std::nullopt;
  const std::optional<HostCounts> counts = source.host_counts();
  if (!counts) return nodes::Status{last_counts(inventory.status), {{"Ready", *source.frozen()}}};

  const nodes::Progress progress = board.progress(source.id());
  boost::json::object fields{
      {"hosts", counts->hosts},
      {"matched", counts->matched},
      {"marked",
       std::ranges::count_if(progress.marked, [&](const auto& node) { return source.labels(node); })},
      {"waiting", counts->waiting},
      {"conflicting", progress.conflicts.size()},
      {"skipped", counts->problems.count},
  };
  if (counts->problems.count > 0) fields["problems"] = problems_json(counts->problems);
  if (const auto& keys = source.refused_keys(); !keys.empty()) {
    fields["refusedKeys"] = boost::json::array(keys.begin(), keys.end());
  }
  return nodes::Status{std::move(fields),
                       {{"Ready", source.frozen().value_or(readiness(*counts, progress))}}};
}

}  // namespace lbo::inventory
