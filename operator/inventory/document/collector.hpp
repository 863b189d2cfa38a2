#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "operator/inventory/document/document.hpp"

namespace lbo::inventory::document {

inline constexpr std::size_t kMaxHosts = 100'000;
inline constexpr std::size_t kMaxLabelsPerHost = 1'000;
inline constexpr std::size_t kMaxLabels = 500'000;
/// Keys and values are stored once each, so the different ones are what costs memory.
inline constexpr std::size_t kMaxDifferentTexts = 100'000;
inline constexpr std::size_t kMaxStoredBytes = std::size_t{8} << 20;

/// One host as a format gives it, before any check.
struct Entry {
  struct Label {
    std::string_view key;
    /// Nothing for a list or a map.
    std::optional<std::string_view> value;
  };

  /// Such as `line 7`.
  std::string place;
  std::string_view hostname;
  std::vector<Label> labels;
  /// Why its labels cannot be told, or empty.
  std::string_view doubt;
};

/// The rules that all formats share: checks names, keys and values, and keeps the limits.
class Collector {
 public:
  explicit Collector(const KeyPolicy& forbids) : forbids_(forbids) {}

  void add(const Entry& entry);
  [[nodiscard]] Document finish() &&;

 private:
  void count(const Entry& entry);
  void add_label(Host& host, std::string_view hostname, const Entry::Label& label);
  kube::Symbol intern(std::string_view text);
  void count_stored(std::string_view text);
  void merge_duplicates();

  struct ByIdentity {
    std::size_t operator()(const kube::Symbol& symbol) const noexcept {
      return std::hash<const void*>()(symbol.view().data());
    }
  };

  const KeyPolicy& forbids_;
  Document document_;
  std::size_t entries_ = 0;
  std::size_t labels_ = 0;
  std::size_t stored_bytes_ = 0;
  std::unordered_set<kube::Symbol, ByIdentity> texts_;
};

}  // namespace lbo::inventory::document
