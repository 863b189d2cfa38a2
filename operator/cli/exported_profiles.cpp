#include "operator/cli/exported_profiles.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <functional>
#include <ranges>

#include "operator/inventory/document/text.hpp"

namespace lbo::cli {
namespace {

/// The CRD's limits on one profile, by `Mark::Kind`.
constexpr std::array<std::size_t, 3> kMostMarks{64, 256, 64};

std::string_view name_part(std::string_view key) {
  return key.substr(key.find('/') + 1);
}

bool has_room_for(const ExportedProfile& profile, const Mark& mark) {
  return static_cast<std::size_t>(std::ranges::count(profile.marks, mark.kind, &Mark::kind)) <
         kMostMarks.at(static_cast<std::size_t>(mark.kind));
}

/// The first by name of the stored profiles that select on one of the labels, or empty.
std::string first_reader(const ExportedProfile& profile,
                         std::span<const std::shared_ptr<const api::NodeProfile>> stored) {
  std::string first;
  for (const auto& other : stored) {
    if (!other->nodes.selector || (!first.empty() && first < other->name)) continue;
    for (const kube::Requirement& requirement : other->nodes.selector->requirements) {
      const auto is_read = [&](const Mark& mark) {
        return mark.kind != Mark::Kind::Taint && mark.key == requirement.key;
      };
      if (std::ranges::any_of(profile.marks, is_read)) first = other->name;
    }
  }
  return first;
}

std::string name_for(const Mark& mark, const std::string& suffix, const std::string& before,
                     const std::set<std::string>& taken) {
  const std::string words =
      std::format("{} {} {}", name_part(mark.key), mark.value == "true" ? "" : mark.value, suffix);
  for (const std::string_view prefix : {"", "0-", "0-0-"}) {
    const std::string stem = std::string(prefix) + inventory::document::slug(words);
    std::string name = stem;
    for (int number = 2; taken.contains(name); ++number) name = std::format("{}-{}", stem, number);
    if (before.empty() || name < before) return name;
  }
  return "";
}

}  // namespace

std::vector<ExportedProfile> group_into_profiles(
    const NodesByMark& marks, std::span<const std::shared_ptr<const api::NodeProfile>> stored,
    const std::string& suffix) {
  std::vector<ExportedProfile> profiles;
  std::map<std::set<std::string>, std::size_t> latest_for;
  for (const auto& [mark, nodes] : marks) {
    const auto [latest, is_new] = latest_for.try_emplace(nodes);
    if (is_new || !has_room_for(profiles[latest->second], mark)) {
      latest->second = profiles.size();
      profiles.push_back({.nodes = nodes});
    }
    profiles[latest->second].marks.push_back(mark);
  }
  std::ranges::stable_sort(profiles, std::greater(),
                           [](const ExportedProfile& profile) { return profile.nodes.size(); });

  std::set<std::string> taken;
  for (const auto& profile : stored) taken.insert(profile->name);
  for (ExportedProfile& profile : profiles) {
    profile.name = name_for(profile.marks.front(), suffix, first_reader(profile, stored), taken);
    taken.insert(profile.name);
  }
  return profiles;
}

boost::json::object manifest_of(const ExportedProfile& profile) {
  boost::json::array roles;
  boost::json::object labels;
  boost::json::array taints;
  for (const Mark& mark : profile.marks) {
    if (mark.kind == Mark::Kind::Role) roles.emplace_back(name_part(mark.key));
    if (mark.kind == Mark::Kind::Label) labels[mark.key] = mark.value;
    if (mark.kind != Mark::Kind::Taint) continue;
    boost::json::object taint{{"key", mark.key}, {"value", mark.value}, {"effect", mark.effect}};
    if (mark.value.empty()) taint.erase("value");
    taints.push_back(std::move(taint));
  }
  boost::json::object spec{{"adopt", true}};
  if (!roles.empty()) spec["roles"] = std::move(roles);
  if (!labels.empty()) spec["labels"] = std::move(labels);
  if (!taints.empty()) spec["taints"] = std::move(taints);
  spec["nodes"] =
      boost::json::object{{"names", boost::json::array(profile.nodes.begin(), profile.nodes.end())}};
  return {{"apiVersion", api::kApiVersion},
          {"kind", api::kNodeProfiles.kind},
          {"metadata", boost::json::object{{"name", profile.name}}},
          {"spec", std::move(spec)}};
}

}  // namespace lbo::cli
