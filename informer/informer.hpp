#pragma once

#include <functional>
#include <list>
#include <memory>

#include "informer/indexer.hpp"
#include "informer/reflector.hpp"

namespace informer {

/// A cache of one collection that follows the server. `T` derives from `Object` and has
/// `static T decode(kube::JsonValue)`, which must accept any JSON.
template <class T>
class Informer final : public Reflector {
 public:
  using Handler = std::function<void(const Change<T>&)>;
  using Reflector::Reflector;

  [[nodiscard]] const Indexer<T>& cache() const { return cache_; }
  [[nodiscard]] std::size_t size() const override { return cache_.size(); }

  void add_index(const std::string& name, Indexer<T>::IndexFunction values_of) {
    cache_.add_index(name, std::move(values_of));
  }

  /// Handlers hear of later changes only, and run once the cache holds them: after a list, all of them.
  void on_change(Handler handler) { handlers_.push_back(std::move(handler)); }

 private:
  [[nodiscard]] ObjectPtr decode(kube::JsonValue value) const override {
    return std::make_shared<const T>(T::decode(value));
  }
  [[nodiscard]] ObjectPtr cached(const std::string& key) const override { return cache_.find(key); }
  void put(const ObjectPtr& object) override {
    announce(cache_.put(std::static_pointer_cast<const T>(object)));
  }
  void erase(const std::string& key) override { announce(cache_.erase(key)); }

  void replace(const std::vector<ObjectPtr>& objects) override {
    announce(cache_.replace(cast_all<T>(objects)));
  }

  void announce(const Indexer<T>::Changes& changes) {
    for (const Change<T>& change : changes) {
      for (const Handler& handler : handlers_) handler(change);
    }
  }

  Indexer<T> cache_;
  std::list<Handler> handlers_;
};

}  // namespace informer
