#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "informer/kube/time.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::api {

/// Whether something is as it should be: a condition without its type.
struct Verdict {
  bool ok = false;
  std::string reason;
  /// Names the cause and the remedy. It must not change while nothing else does, or status never settles.
  std::string message;

  /// Not ok, but only because work is under way. Nobody is warned of it.
  bool under_way = false;

  static Verdict marking(std::string message);
  static Verdict progressing(std::string message);
  friend bool operator==(const Verdict&, const Verdict&) = default;
};

struct Condition {
  std::string type;
  Verdict verdict;
};

/// The condition of that type in a stored status.
[[nodiscard]] std::optional<Verdict> find_condition(const boost::json::object& status, std::string_view type);

/// Each keeps its `lastTransitionTime` from `old_status` unless its status changed.
[[nodiscard]] boost::json::array conditions_json(const std::vector<Condition>& conditions,
                                                 const boost::json::object& old_status,
                                                 std::int64_t generation, kube::Time now);

}  // namespace lbo::api
