#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace informer::kube {

struct Requirement {
  enum class Operator { In, NotIn, Exists, DoesNotExist };

  std::string key;
  Operator op = Operator::Exists;
  std::vector<std::string> values;

  /// `value` is the object's value for `key`, if it has one.
  [[nodiscard]] bool accepts(std::optional<std::string_view> value) const;
  /// What makes it invalid, if anything.
  [[nodiscard]] std::optional<std::string> problem() const;
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Requirement&, const Requirement&) = default;
};

/// A label selector. With no requirements it matches everything.
struct Selector {
  std::vector<Requirement> requirements;

  /// Reads the syntax of `kubectl -l`: `a=b,c!=d,e in (f,g),h notin (i),j,!k`.
  static std::expected<Selector, std::string> parse(std::string_view text);
  /// In the syntax that `parse` and the API server read.
  [[nodiscard]] std::string to_string() const;

  /// `labels` is anything with `find(key)`, such as `Labels`. Null if all requirements are met.
  [[nodiscard]] const Requirement* first_unmet(const auto& labels) const {
    for (const Requirement& requirement : requirements) {
      if (!requirement.accepts(labels.find(requirement.key))) return &requirement;
    }
    return nullptr;
  }
  [[nodiscard]] bool matches(const auto& labels) const { return first_unmet(labels) == nullptr; }

  friend bool operator==(const Selector&, const Selector&) = default;
};

}  // namespace informer::kube
