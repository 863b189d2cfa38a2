#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/object.hpp>

#include "operator/runtime/namespaces.hpp"

namespace lbo::api {

/// A count, or a share of some total.
struct Amount {
  std::int64_t number = 0;
  bool percent = false;

  /// A share is rounded up.
  [[nodiscard]] std::size_t of(std::size_t total) const;
  [[nodiscard]] std::string to_string() const;
  friend bool operator==(const Amount&, const Amount&) = default;
};

/// A place in a stored object, which may hold anything. A field that is absent or null reads as the
/// fallback. So does a wrong one, and a line that names its path goes to `problems`.
class Field {
 public:
  Field(const boost::json::value* value, std::string path, std::vector<std::string>& problems);

  [[nodiscard]] bool present() const { return value_ != nullptr; }
  void reject(std::string_view remedy) const;
  /// Rejects the field if there is a `problem` with its `text`.
  void check(std::string_view text, const std::optional<std::string>& problem) const;

  [[nodiscard]] Field operator[](std::string_view name) const;
  [[nodiscard]] std::vector<Field> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, Field>> entries() const;

  [[nodiscard]] std::string text(std::string_view fallback = {}) const;
  /// An empty text reads as the fallback.
  [[nodiscard]] std::string choice(std::initializer_list<std::string_view> allowed,
                                   std::string_view fallback = {}) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::chrono::nanoseconds duration(std::chrono::nanoseconds fallback) const;
  [[nodiscard]] Amount amount(Amount fallback) const;
  /// A copy, for what is passed on unread.
  [[nodiscard]] boost::json::object object() const;

 private:
  [[nodiscard]] const boost::json::object* as_object() const;

  const boost::json::value* value_;
  std::string path_;
  std::vector<std::string>* problems_;
};

}  // namespace lbo::api
