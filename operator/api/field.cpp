#include "operator/api/field.hpp"

#include <algorithm>
#include <charconv>
#include <format>

#include "informer/http/text.hpp"
#include "informer/kube/time.hpp"
#include "operator/api/text.hpp"

namespace lbo::api {
namespace {

constexpr std::size_t kLongestQuote = 80;

}  // namespace

std::size_t Amount::of(std::size_t total) const {
  const auto count = static_cast<std::size_t>(number);
  return percent ? (total * count + 99) / 100 : count;
}

std::string Amount::to_string() const {
  return std::to_string(number) + (percent ? "%" : "");
}

Field::Field(const boost::json::value* value, std::string path, std::vector<std::string>& problems)
    : value_(value != nullptr && value->is_null() ? nullptr : value),
      path_(std::move(path)),
      problems_(&problems) {}

void Field::reject(std::string_view remedy) const {
  problems_->push_back(std::format("{}: {}", path_, remedy));
}

void Field::check(std::string_view text, const std::optional<std::string>& problem) const {
  if (problem) reject(std::format("\"{}\": {}", http::bounded_text(text, kLongestQuote), *problem));
}

const boost::json::object* Field::as_object() const {
  if (value_ == nullptr) return nullptr;
  if (!value_->is_object()) reject("must be an object");
  return value_->if_object();
}

Field Field::operator[](std::string_view name) const {
  const boost::json::object* const parent = as_object();
  return {parent != nullptr ? parent->if_contains(name) : nullptr, std::format("{}.{}", path_, name),
          *problems_};
}

std::vector<Field> Field::items() const {
  std::vector<Field> items;
  if (value_ == nullptr) return items;
  if (!value_->is_array()) {
    reject("must be a list");
    return items;
  }
  for (const boost::json::value& item : value_->get_array()) {
    items.emplace_back(&item, std::format("{}[{}]", path_, items.size()), *problems_);
  }
  return items;
}

std::vector<std::pair<std::string, Field>> Field::entries() const {
  std::vector<std::pair<std::string, Field>> entries;
  const boost::json::object* const map = as_object();
  if (map == nullptr) return entries;
  for (const auto& [key, value] : *map) {
    entries.emplace_back(
        key, Field(&value, std::format("{}[{}]", path_, http::bounded_text(key, kLongestQuote)), *problems_));
  }
  return entries;
}

std::string Field::text(std::string_view fallback) const {
  if (value_ == nullptr) return std::string(fallback);
  if (value_->is_string()) return std::string(value_->get_string());
  reject(value_->is_structured() ? "must be a string" : "must be a string; put it in quotes");
  return std::string(fallback);
}

std::string Field::choice(std::initializer_list<std::string_view> allowed, std::string_view fallback) const {
  std::string chosen = text();
  if (std::ranges::contains(allowed, chosen)) return chosen;
  if (!chosen.empty()) check(chosen, "must be one of " + sample_of({allowed.begin(), allowed.end()}));
  return std::string(fallback);
}

std::optional<std::int64_t> Field::integer(std::int64_t least, std::int64_t most) const {
  if (value_ == nullptr) return std::nullopt;
  const std::int64_t* const number = value_->if_int64();
  if (number != nullptr && *number >= least && *number <= most) return *number;
  reject(std::format("must be a whole number from {} to {}", least, most));
  return std::nullopt;
}

bool Field::flag() const {
  if (value_ != nullptr && !value_->is_bool()) reject("must be true or false, without quotes");
  return value_ != nullptr && *value_ == true;
}

std::chrono::nanoseconds Field::duration(std::chrono::nanoseconds fallback) const {
  if (value_ == nullptr) return fallback;
  if (!value_->is_string()) {
    reject("must be a duration with a unit, such as 30s");
    return fallback;
  }
  const auto parsed = kube::parse_duration(http::bounded_text(value_->get_string(), kLongestQuote));
  if (!parsed) reject(parsed.error());
  return parsed.value_or(fallback);
}

Amount Field::amount(Amount fallback) const {
  if (value_ == nullptr) return fallback;
  Amount amount{.number = value_->is_int64() ? value_->get_int64() : -1};
  if (const auto* const written = value_->if_string()) {
    amount.percent = written->ends_with('%');
    const char* const end = written->end() - (amount.percent ? 1 : 0);
    if (std::from_chars(written->begin(), end, amount.number).ptr != end) amount.number = -1;
  }
  if (amount.number >= 0 && (!amount.percent || amount.number <= 100)) return amount;
  reject("must be a count such as 3, or a share from 0% to 100%");
  return fallback;
}

boost::json::object Field::object() const {
  const boost::json::object* const found = as_object();
  return found != nullptr ? *found : boost::json::object();
}

}  // namespace lbo::api
