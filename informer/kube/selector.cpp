#include "informer/kube/selector.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "informer/kube/labels.hpp"

namespace informer::kube {
namespace {

class SelectorText {
 public:
  explicit SelectorText(std::string_view text) : rest_(text) {}

  bool at_end() {
    skip_spaces();
    return rest_.empty();
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string word() {
    skip_spaces();
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" \t\r\n=!,()<>"));
    rest_.remove_prefix(found.size());
    return std::string(found);
  }

  std::unexpected<std::string> expected(std::string_view what) {
    return std::unexpected(at_end() ? std::format("expected {} at the end", what)
                                    : std::format("expected {} before \"{}\"", what, rest_));
  }

 private:
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;
};

std::expected<Requirement, std::string> parse_requirement(SelectorText& text) {
  using enum Requirement::Operator;
  const bool negated = text.take("!");
  Requirement requirement{.key = text.word(), .op = negated ? DoesNotExist : Exists};
  if (requirement.key.empty()) return text.expected("a label key");
  if (negated) return requirement;
  if (text.take("!=")) return Requirement{requirement.key, NotIn, {text.word()}};
  if (text.take("==") || text.take("=")) return Requirement{requirement.key, In, {text.word()}};

  const bool excludes = text.take("notin");
  if (!excludes && !text.take("in")) return requirement;
  requirement.op = excludes ? NotIn : In;
  if (!text.take("(")) return text.expected("'('");
  do {
    requirement.values.push_back(text.word());
  } while (text.take(","));
  if (!text.take(")")) return text.expected("')'");
  return requirement;
}

}  // namespace

bool Requirement::accepts(std::optional<std::string_view> value) const {
  switch (op) {
    case Operator::In:
      return value && std::ranges::contains(values, *value);
    case Operator::NotIn:
      return !value || !std::ranges::contains(values, *value);
    case Operator::Exists:
      return value.has_value();
    case Operator::DoesNotExist:
      return !value;
  }
  return false;
}

std::optional<std::string> Requirement::problem() const {
  if (const auto rule = label_key_problem(key)) return std::format("key \"{}\": {}", key, *rule);
  const bool needs_values = op == Operator::In || op == Operator::NotIn;
  if (needs_values == values.empty()) {
    return std::format(
        "key \"{}\": {}", key,
        needs_values ? "In and NotIn need at least one value" : "Exists and DoesNotExist take no values");
  }
  for (const std::string& value : values) {
    if (const auto rule = label_value_problem(value)) return std::format("value \"{}\": {}", value, *rule);
  }
  return std::nullopt;
}

std::string Requirement::to_string() const {
  if (op == Operator::Exists) return key;
  if (op == Operator::DoesNotExist) return "!" + key;
  if (values.size() == 1) return key + (op == Operator::In ? "=" : "!=") + values.front();
  return std::format("{} {} ({})", key, op == Operator::In ? "in" : "notin",
                     values | std::views::join_with(',') | std::ranges::to<std::string>());
}

std::expected<Selector, std::string> Selector::parse(std::string_view source) {
  SelectorText text(source);
  Selector selector;
  if (text.at_end()) return selector;
  do {
    auto requirement = parse_requirement(text);
    if (!requirement) return std::unexpected(requirement.error());
    if (auto problem = requirement->problem()) return std::unexpected(std::move(*problem));
    selector.requirements.push_back(std::move(*requirement));
  } while (text.take(","));
  if (!text.at_end()) return text.expected("',' or one of =, !=, in, notin");
  return selector;
}

std::string Selector::to_string() const {
  std::string text;
  for (const Requirement& requirement : requirements) {
    text += (text.empty() ? "" : ",") + requirement.to_string();
  }
  return text;
}

}  // namespace informer::kube
