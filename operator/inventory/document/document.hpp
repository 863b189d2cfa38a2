#pragma once

#include <cstddef>
#include <expected>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "informer/kube/labels.hpp"

/// Turns the bytes of an inventory into hosts. No I/O, and bounded memory whatever the bytes are.
namespace lbo::inventory::document {

namespace kube = informer::kube;

inline constexpr std::size_t kMaxBytes = std::size_t{32} << 20;

enum class Format { Json, Yaml, Csv };

/// Something that was left out. The texts are the user's, and may hold any bytes.
struct Problem {
  std::string host;
  std::string key;
  std::string message;

  friend bool operator==(const Problem&, const Problem&) = default;
};

struct Problems {
  static constexpr std::size_t kSampleSize = 20;

  std::size_t count = 0;
  /// The first ones.
  std::vector<Problem> sample;

  void add(std::string_view host, std::string_view key, std::string_view message);

  friend bool operator==(const Problems&, const Problems&) = default;
};

struct Host {
  /// In lower case, with no final dot.
  std::string name;
  kube::Labels labels;
  /// The keys whose values cannot be used, in order.
  std::vector<kube::Symbol> unusable;
  /// The document does not say which labels it has.
  bool disputed = false;

  friend bool operator==(const Host&, const Host&) = default;
};

/// Up to the first dot.
[[nodiscard]] inline std::string_view short_name(std::string_view name) {
  return name.substr(0, name.find('.'));
}

struct Document {
  /// Each name once, ordered by short name and then by name.
  std::vector<Host> hosts;
  Problems problems;

  friend bool operator==(const Document&, const Document&) = default;
};

/// Why a well-formed label key may not be set, if so.
using KeyPolicy = std::function<std::optional<std::string>(std::string_view key)>;

/// The error names the cause, the place and the remedy.
[[nodiscard]] std::expected<Document, std::string> read(std::string bytes, Format format,
                                                        const KeyPolicy& forbids);

}  // namespace lbo::inventory::document
