#include "informer/kube/labels.hpp"

#include <algorithm>
#include <ranges>

namespace informer::kube {
namespace {

constexpr std::size_t kMaxSubdomainLength = 253;

auto label_position(auto& labels, std::string_view key) {
  return std::ranges::lower_bound(labels, key, {},
                                  [](const Labels::Label& label) { return label.key.view(); });
}

bool is_lower_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

bool is_letter_or_digit(char c) {
  return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z');
}

/// Starts and ends with an `edge` character, and has only those and `inner` ones between.
bool is_word(std::string_view text, bool (*edge)(char), std::string_view inner) {
  return !text.empty() && edge(text.front()) && edge(text.back()) &&
         std::ranges::all_of(text, [&](char c) { return edge(c) || inner.contains(c); });
}

bool is_label_word(std::string_view text) {
  return text.size() <= kMaxLabelLength && is_word(text, is_letter_or_digit, "-_.");
}

bool is_subdomain(std::string_view text) {
  return !text.empty() && text.size() <= kMaxSubdomainLength &&
         std::ranges::all_of(std::views::split(text, '.'), [](auto part) {
           return is_word(std::string_view(part), is_lower_or_digit, "-");
         });
}

constexpr std::string_view kLabelWordRule =
    "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit";

}  // namespace

Labels::Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels) {
  for (const auto& [key, value] : labels) set(key, value);
}

std::optional<std::string_view> Labels::find(std::string_view key) const {
  const auto at = label_position(labels_, key);
  if (at == labels_.end() || at->key.view() != key) return std::nullopt;
  return at->value.view();
}

void Labels::set(std::string_view key, std::string_view value) {
  const auto at = label_position(labels_, key);
  if (at != labels_.end() && at->key.view() == key) {
    at->value = Symbol(value);
  } else {
    labels_.insert(at, Label{Symbol(key), Symbol(value)});
  }
}

void Labels::erase(std::string_view key) {
  const auto at = label_position(labels_, key);
  if (at != labels_.end() && at->key.view() == key) labels_.erase(at);
}

std::string_view key_prefix(std::string_view key) {
  const auto slash = key.find('/');
  return slash == std::string_view::npos ? std::string_view() : key.substr(0, slash);
}

std::optional<std::string> label_key_problem(std::string_view key) {
  if (const auto slash = key.find('/'); slash != std::string_view::npos) {
    if (!is_subdomain(key.substr(0, slash))) {
      return "the prefix before '/' must be a lower-case DNS name, such as example.com";
    }
    key.remove_prefix(slash + 1);
  }
  if (!is_label_word(key)) return "a key's name must be " + std::string(kLabelWordRule);
  return std::nullopt;
}

std::optional<std::string> label_value_problem(std::string_view value) {
  if (value.empty() || is_label_word(value)) return std::nullopt;
  return "a value must be " + std::string(kLabelWordRule);
}

std::optional<std::string> object_name_problem(std::string_view name) {
  if (is_subdomain(name)) return std::nullopt;
  return "a name must be at most 253 lower-case letters, digits, '-' or '.', starting and ending with a "
         "letter or digit";
}

}  // namespace informer::kube
