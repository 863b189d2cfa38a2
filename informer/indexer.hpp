#pragma once

#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace informer {

using KeySet = std::set<std::string, std::less<>>;

/// One object's change. `before` is null for an addition and `after` for a deletion; an object that was
/// deleted and made again is always two changes.
template <class T>
struct Change {
  std::shared_ptr<const T> before;
  std::shared_ptr<const T> after;

  [[nodiscard]] const T& latest() const { return after ? *after : *before; }
};

/// Immutable objects by key, with named secondary indexes. `T` derives from `Object`.
template <class T>
class Indexer {
 public:
  using Ptr = std::shared_ptr<const T>;
  using Changes = std::vector<Change<T>>;
  /// The values under which an index files an object.
  using IndexFunction = std::function<std::vector<std::string>(const T&)>;

  /// Replaces any index of that name.
  void add_index(const std::string& name, IndexFunction values_of) {
    Index& index = indexes_[name] = Index{std::move(values_of), {}};
    for (const auto& [key, object] : objects_) index.move(key, nullptr, object.get());
  }

  [[nodiscard]] Ptr find(std::string_view key) const {
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : found->second;
  }

  /// The keys that an index files under `value`; valid until the next write.
  [[nodiscard]] const KeySet& keys_by(std::string_view index_name, std::string_view value) const {
    static const KeySet none;
    const auto index = indexes_.find(index_name);
    if (index == indexes_.end()) throw std::logic_error("no index named " + std::string(index_name));
    const auto found = index->second.keys.find(value);
    return found == index->second.keys.end() ? none : found->second;
  }

  /// In key order; valid until the next write.
  [[nodiscard]] auto all() const { return std::views::values(objects_); }
  [[nodiscard]] std::size_t size() const { return objects_.size(); }

  Changes put(const Ptr& object) {
    Changes changes;
    write(object->key(), object, changes);
    return changes;
  }

  Changes erase(const std::string& key) {
    Changes changes;
    write(key, nullptr, changes);
    return changes;
  }

  /// No objects, and the same indexes: for a list that is built aside and then given to `swap`.
  [[nodiscard]] Indexer empty_copy() const {
    Indexer copy;
    for (const auto& [name, index] : indexes_) copy.add_index(name, index.values_of);
    return copy;
  }

  /// Takes the content of `next`, and gives it ours. An object that both hold, by pointer, yields no change.
  Changes swap(Indexer& next) {
    for (const auto& [name, index] : indexes_) {
      if (!next.indexes_.contains(name)) next.add_index(name, index.values_of);
    }
    Changes changes;
    auto old = objects_.begin();
    for (const auto& [key, after] : next.objects_) {
      for (; old != objects_.end() && old->first < key; ++old) note(old->second, nullptr, changes);
      note(old != objects_.end() && old->first == key ? old++->second : nullptr, after, changes);
    }
    for (; old != objects_.end(); ++old) note(old->second, nullptr, changes);
    objects_.swap(next.objects_);
    indexes_.swap(next.indexes_);
    return changes;
  }

 private:
  struct Index {
    IndexFunction values_of;
    std::map<std::string, KeySet, std::less<>> keys;

    void move(const std::string& key, const T* before, const T* after) {
      const auto old_values = before != nullptr ? values_of(*before) : std::vector<std::string>();
      const auto new_values = after != nullptr ? values_of(*after) : std::vector<std::string>();
      if (old_values == new_values) return;
      for (const std::string& value : old_values) {
        const auto found = keys.find(value);
        if (found != keys.end() && found->second.erase(key) > 0 && found->second.empty()) keys.erase(found);
      }
      for (const std::string& value : new_values) {
        // A list comes in the order of its keys.
        KeySet& filed = keys[value];
        filed.insert(filed.end(), key);
      }
    }
  };

  void write(const std::string& key, const Ptr& after, Changes& changes) {
    Ptr before = find(key);
    if (before == after) return;
    for (auto& [name, index] : indexes_) index.move(key, before.get(), after.get());
    if (after) {
      objects_[key] = after;
    } else {
      objects_.erase(key);
    }
    note(std::move(before), after, changes);
  }

  static void note(Ptr before, const Ptr& after, Changes& changes) {
    if (before == after) return;
    if (before && after && before->uid != after->uid) {
      changes.push_back({std::exchange(before, nullptr), nullptr});
    }
    changes.push_back({std::move(before), after});
  }

  std::map<std::string, Ptr, std::less<>> objects_;
  std::map<std::string, Index, std::less<>> indexes_;
};

}  // namespace informer
