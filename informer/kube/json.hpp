#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <boost/compat/function_ref.hpp>
#include <boost/json/value.hpp>

namespace informer::kube {

inline constexpr int kMaxJsonDepth = 64;

/// One value of a document that simdjson parses on demand. Read it at most once, inside the callback that
/// got it; what is not read is skipped and never stored. A value of another type reads as empty.
class JsonValue {
 public:
  /// Keys come in the document's order, which differs between kinds.
  void fields(boost::compat::function_ref<void(std::string_view key, JsonValue value)> visit);
  void items(boost::compat::function_ref<void(JsonValue item)> visit);

  /// Either may come before the one read.
  bool is_array();
  bool is_null();

  /// Valid until the parser is used again.
  std::string_view text();
  std::int64_t integer();
  bool flag();
  /// The value's own JSON.
  std::string_view raw();
  /// A copy of the whole value; nothing if it nests deeper than `kMaxJsonDepth`.
  std::optional<boost::json::value> tree();

 private:
  friend class JsonParser;
  struct Position;
  explicit JsonValue(Position& position) : position_(&position) {}

  Position* position_;
};

/// Keeps its buffers between documents.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  /// Parses an object or an array. May grow the capacity of `document`, for simdjson's padding.
  std::expected<void, std::string> read(std::string& document,
                                        boost::compat::function_ref<void(JsonValue root)> visit);

 private:
  struct Buffers;
  std::unique_ptr<Buffers> buffers_;
};

/// For small documents that are read as a whole.
[[nodiscard]] std::expected<boost::json::value, std::string> parse_json(std::string document);

}  // namespace informer::kube
