#include "operator/nodes/patch_summary.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <utility>

#include "operator/api/annotations.hpp"

namespace lbo::nodes {
namespace {

/// Whether the edit puts back what someone else removed or changed.
bool repairs_drift(const Board& board, const std::string& node, const Edit& edit) {
  return edit.after && !edit.restores && edit.previous_owner == edit.source &&
         (!edit.before || board.was_applied(node, edit.source));
}

std::string cause_of(const Board& board, const std::string& node, const std::string& id, bool drift) {
  if (id.empty()) return "reserved, and no load balancer claims it";
  const std::string title = source_title(id);
  const Source* const source = board.find(id);
  if (source == nullptr) return title + " is gone";
  if (drift) return title + " repairs drift";
  if (const std::string remark = source->remark_on(node); !remark.empty()) return title + " " + remark;
  const bool claims = std::ranges::contains(board.claims_on(node), id, &SourceClaim::source);
  return claims ? title : title + " no longer claims the node";
}

Notice overwrite_notice(const Edit& edit) {
  constexpr std::array kReasons{"LabelOverwritten", "TaintOverwritten", "AnnotationOverwritten"};
  return {kReasons[std::to_underlying(edit.kind)],
          std::format(R"({} changed {} from "{}" to "{}", and now owns it)", source_title(edit.source),
                      edit.mark(), *edit.before, api::abridged(*edit.after))};
}

}  // namespace

std::string_view PatchSummary::reason() const {
  return purpose == Purpose::Mark ? "Marked" : purpose == Purpose::Release ? "Released" : "DriftRepaired";
}

PatchSummary summarize(const Board& board, const std::string& node, const Plan& plan) {
  struct Part {
    std::string edits;
    bool drift = false;
  };
  std::map<std::string, Part> parts;
  PatchSummary summary;
  for (const Edit& edit : plan.edits) {
    Part& part = parts[edit.source];
    part.edits += edit.to_string() + " ";
    part.drift = part.drift || repairs_drift(board, node, edit);
    if (edit.overwrites_foreign()) summary.notices.push_back(overwrite_notice(edit));
  }
  if (parts.empty()) {
    for (const std::string& id : plan.sources) parts[id].edits = "ledger updated ";
  }

  const bool only_releases = !plan.edits.empty() && std::ranges::none_of(plan.edits, [](const Edit& edit) {
    return edit.after && !edit.restores;
  });
  summary.purpose = only_releases ? Purpose::Release : Purpose::Mark;
  for (const auto& [id, part] : parts) {
    const std::string text = std::format("{}({})", part.edits, cause_of(board, node, id, part.drift));
    summary.line += (summary.line.empty() ? "" : " ") + text;
    if (summary.object.empty()) summary.object = source_title(id);
    if (!part.drift) continue;
    summary.purpose = Purpose::RepairDrift;
    summary.notices.push_back({std::string(summary.reason()), text});
  }
  return summary;
}

}  // namespace lbo::nodes
