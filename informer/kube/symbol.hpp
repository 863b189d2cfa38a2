#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace informer::kube {

/// An immutable string that is stored once however many objects hold it, since thousands of nodes repeat
/// the same few labels. A symbol stays on the thread that made it.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text);
  Symbol(const Symbol& other) : entry_(other.entry_) {
    if (entry_ != nullptr) ++entry_->holders;
  }
  Symbol(Symbol&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Symbol& operator=(Symbol other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Symbol() {
    if (entry_ != nullptr && --entry_->holders == 0) discard(entry_);
  }

  [[nodiscard]] std::string_view view() const {
    return entry_ != nullptr ? entry_->text : std::string_view();
  }
  [[nodiscard]] std::string str() const { return std::string(view()); }
  [[nodiscard]] bool empty() const { return entry_ == nullptr; }
  /// Whether another symbol holds the same text.
  [[nodiscard]] bool is_shared() const { return entry_ != nullptr && entry_->holders > 1; }

  friend bool operator==(const Symbol& a, const Symbol& b) { return a.entry_ == b.entry_; }
  friend std::strong_ordering operator<=>(const Symbol& a, const Symbol& b) { return a.view() <=> b.view(); }

  /// How many different strings this thread holds.
  static std::size_t pool_size();

 private:
  struct Entry {
    std::string text;
    std::size_t holders = 0;
  };
  struct Pool;
  static Pool& pool();
  static void discard(Entry* entry);

  Entry* entry_ = nullptr;
};

}  // namespace informer::kube
