#include <algorithm>
#include <format>
#include <iostream>
#include <ranges>

#include "informer/pager.hpp"
#include "operator/api/text.hpp"
#include "operator/cli/commands.hpp"
#include "operator/cli/export_writers.hpp"
#include "operator/cli/exported_profiles.hpp"
#include "operator/cli/output.hpp"
#include "operator/cli/snapshot.hpp"
#include "operator/cli/yaml_output.hpp"

namespace lbo::cli {
namespace {

/// The marks that are left out, as `label KEY` or `taint KEY`, by the reason.
using LeftOut = std::map<std::string, std::set<std::string>>;

/// Sorts the marks that no source of ours has a say in into those that people set, and the others.
void add_hand_made(const api::Node& node, const NodeWriters& writers, const nodes::Ledger& ledger,
                   std::span<const nodes::SourceClaim> claims, NodesByMark& marks, LeftOut& left_out) {
  for (const auto& [key, value] : node.labels) {
    const auto wants = [&](const nodes::SourceClaim& by) {
      return by.claim->labels.contains(key.view()) ||
             std::ranges::contains(by.claim->kept_labels, key.view());
    };
    if (api::is_reserved(key.view()) || !ledger.owner(&nodes::Ledger::Entry::labels, key.view()).empty() ||
        std::ranges::any_of(claims, wants)) {
      continue;
    }
    const std::optional<std::string> why_not = std::ranges::contains(node.rancher_labels, key)
                                                   ? "Rancher's agent set them"
                                                   : writers.why_not_label(key.view());
    const bool is_role = key.view().starts_with(api::kRoleLabelPrefix) && value.empty();
    if (why_not) {
      left_out[*why_not].insert("label " + key.str());
    } else {
      marks[{is_role ? Mark::Kind::Role : Mark::Kind::Label, key.str(), value.str()}].insert(node.name);
    }
  }
  for (const api::Taint& taint : node.taints) {
    const auto wants = [&](const nodes::SourceClaim& by) {
      return std::ranges::contains(by.claim->taints, taint.id(), &api::Taint::id);
    };
    if (api::is_reserved(taint.key.view()) ||
        !ledger.owner(&nodes::Ledger::Entry::taints, taint.id()).empty() ||
        std::ranges::any_of(claims, wants)) {
      continue;
    }
    if (const auto why_not =
            writers.why_not_taint(taint.key.view()).or_else([&] { return taint.problem(); })) {
      left_out[*why_not].insert("taint " + taint.key.str());
    } else {
      marks[{Mark::Kind::Taint, taint.key.str(), taint.value.str(), taint.effect.str()}].insert(node.name);
    }
  }
}

}  // namespace

http::Task<int> run_export(kube::Client& client, const Options& options) {
  const auto taken = co_await take_snapshot(client, options);
  if (!taken) co_return fail(taken.error());
  const Snapshot& snapshot = **taken;

  const auto listed =
      co_await informer::list_all<NodeWriters>(client, {.target = {api::kNodes},
                                                        .query = {.detail = kube::Detail::Metadata},
                                                        .page_size = api::kNodePageSize});
  if (!listed) co_return fail(listed.error().message);

  NodesByMark marks;
  LeftOut left_out;
  for (const auto& writers : *listed) {
    const auto node = snapshot.nodes.find(writers->name);
    if (!node || !options.selector.matches(node->labels)) continue;
    if (const auto ledger = nodes::read_ledger(node->ledger); *ledger) {
      add_hand_made(*node, *writers, **ledger, snapshot.board.claims_on(node->name), marks, left_out);
    } else {
      print_warning(std::format("node {} is left out: cannot read the annotation {}: {}", node->name,
                                api::kLedgerAnnotation, ledger->error()));
    }
  }
  for (const auto& [why, names] : left_out) {
    print_warning(std::format("left out, since {}: {}", why,
                              api::sample_of({names.begin(), names.end()}, ", ", names.size())));
  }
  if (marks.empty()) print_warning("found no label or taint that was set by hand");

  // Otherwise the exports for two selectors could share a name, and applying one would undo the other.
  constexpr std::size_t kSuffixSize = 5;
  const std::string suffix = options.selector.requirements.empty()
                                 ? ""
                                 : kube::sha256_of(options.selector.to_string()).substr(0, kSuffixSize);
  const std::vector<std::shared_ptr<const api::NodeProfile>> stored(std::from_range, snapshot.profiles.all());
  for (const ExportedProfile& profile : group_into_profiles(marks, stored, suffix)) {
    if (!profile.name.empty()) {
      std::cout << to_yaml(manifest_of(profile));
      continue;
    }
    print_warning(std::format(
        "{} is left out: a NodeProfile whose name sorts before any that export can give selects on it",
        api::sample_of({std::from_range, profile.marks | std::views::transform(&Mark::key)})));
  }
  co_return std::cout.flush() ? 0 : fail("cannot write the profiles");
}

}  // namespace lbo::cli
