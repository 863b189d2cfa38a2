#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "informer/kube/symbol.hpp"

namespace informer::kube {

inline constexpr std::size_t kMaxLabelLength = 63;

/// A compact string map, ordered by key.
class Labels {
 public:
  struct Label {
    Symbol key;
    Symbol value;
    friend bool operator==(const Label&, const Label&) = default;
  };

  Labels() = default;
  Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels);

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  [[nodiscard]] bool contains(std::string_view key) const { return find(key).has_value(); }
  void set(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void shrink_to_fit() { labels_.shrink_to_fit(); }

  [[nodiscard]] auto begin() const { return labels_.begin(); }
  [[nodiscard]] auto end() const { return labels_.end(); }
  [[nodiscard]] bool empty() const { return labels_.empty(); }
  [[nodiscard]] std::size_t size() const { return labels_.size(); }

  friend bool operator==(const Labels&, const Labels&) = default;

 private:
  std::vector<Label> labels_;
};

// Each says what the rule is if the text breaks it, and nothing if the API server would accept it.
[[nodiscard]] std::optional<std::string> label_key_problem(std::string_view key);
[[nodiscard]] std::optional<std::string> label_value_problem(std::string_view value);
/// A DNS subdomain: the name of a node, or of most other objects.
[[nodiscard]] std::optional<std::string> object_name_problem(std::string_view name);

/// The part of a key before its `/`, or empty.
[[nodiscard]] std::string_view key_prefix(std::string_view key);

}  // namespace informer::kube
