#pragma once

#include <compare>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/api/node_profile.hpp"

namespace lbo::cli {

/// A label or a taint, as people think of it.
struct Mark {
  /// In the order in which they are preferred for a profile's name.
  enum class Kind { Role, Label, Taint };

  Kind kind = Kind::Label;
  std::string key;
  std::string value;
  std::string effect;

  friend std::strong_ordering operator<=>(const Mark&, const Mark&) = default;
};

using NodesByMark = std::map<Mark, std::set<std::string>>;

struct ExportedProfile {
  /// Empty if no name would do: see `group_into_profiles`.
  std::string name;
  std::set<std::string> nodes;
  std::vector<Mark> marks;
};

/// One profile for each set of nodes that share marks, the largest first. Its name ends in `suffix`, and is
/// that of no stored profile. It also sorts before each stored profile that selects on one of its labels,
/// since a profile sees only the managed labels of earlier ones.
[[nodiscard]] std::vector<ExportedProfile> group_into_profiles(
    const NodesByMark& marks, std::span<const std::shared_ptr<const api::NodeProfile>> stored,
    const std::string& suffix);

[[nodiscard]] boost::json::object manifest_of(const ExportedProfile& profile);

}  // namespace lbo::cli
