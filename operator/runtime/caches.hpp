#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>

#include "informer/http/signal.hpp"
#include "informer/http/task_group.hpp"
#include "informer/informer.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::runtime {

class Metrics;
class OptionalCache;
template <class T>
class OptionalInformer;
class RestoreGuard;

enum class Availability {
  Pending,    ///< Not wanted yet, or its list has not arrived.
  Available,  ///< The cache is complete.
  NotServed,  ///< The server does not know the kind: its CRD is missing.
  Forbidden,  ///< We may not list it, or may not watch it.
};

/// Owns every informer, and speaks for them in the log, the metrics and the readiness probe. Those who ask
/// for the same type and collection share one informer, under the name and page size that were given first.
class Caches {
 public:
  Caches(const http::Executor& executor, kube::Client& client, Metrics& metrics, http::TaskGroup& tasks,
         informer::WatchTiming timing = {});
  ~Caches();

  /// An informer that start-up and readiness wait for. The name is its label in the metrics.
  template <class T>
  informer::Informer<T>& add(std::string name, informer::Collection collection) {
    Entry& entry = entry_for<T>(std::move(name), std::move(collection));
    entry.required = true;
    want(entry);
    return static_cast<informer::Informer<T>&>(*entry.reflector);
  }

  /// An informer that nothing waits for, and that sends no request until someone calls its `want`.
  template <class T>
  OptionalInformer<T> add_optional(std::string name, informer::Collection collection) {
    return OptionalInformer<T>(*this, entry_for<T>(std::move(name), std::move(collection)));
  }

  void start();
  /// Waits until every required cache is complete, and may be acted on.
  http::Task<void> synced();
  /// Why the required caches cannot be relied on, if so.
  [[nodiscard]] std::optional<std::string> problem() const;

  /// False while the caches may hold what an etcd restore has undone. Nothing may be written then.
  [[nodiscard]] bool trusted() const;
  http::Task<void> until_trusted();
  /// Called when every cache has been listed again after a possible restore, before anything is written. What
  /// a controller remembers may then come from a history that was undone.
  void on_relisted(std::function<void()> handler);

 private:
  friend class OptionalCache;
  template <class T>
  friend class OptionalInformer;

  struct Entry {
    std::string name;
    std::type_index type;
    std::unique_ptr<informer::Reflector> reflector;
    bool required = false;
    bool wanted = false;
    bool failing = false;
    Availability availability = Availability::Pending;
    std::list<std::function<void()>> availability_handlers;
  };

  template <class T>
  Entry& entry_for(std::string name, informer::Collection collection) {
    if (Entry* const shared = find(typeid(T), collection)) return *shared;
    return entries_.emplace_back(
        std::move(name), typeid(T),
        std::make_unique<informer::Informer<T>>(client_, std::move(collection), timing_));
  }
  Entry* find(std::type_index type, const informer::Collection& collection);
  void want(Entry& entry);
  void launch(Entry& entry);
  void report(Entry& entry);
  void export_metrics(const Entry& entry);

  kube::Client& client_;
  Metrics& metrics_;
  http::TaskGroup& tasks_;
  informer::WatchTiming timing_;
  http::Signal changed_;
  std::list<Entry> entries_;
  std::unique_ptr<RestoreGuard> guard_;
  bool started_ = false;
};

/// A handle to a cache whose CRD or permission may be missing. It keeps trying, so it recovers by itself.
class OptionalCache {
 public:
  /// Starts the informer, if it is not running yet. It then runs until shutdown.
  void want() { caches_->want(*entry_); }

  [[nodiscard]] Availability availability() const { return entry_->availability; }
  /// Unless this holds, the cache is empty or out of date.
  [[nodiscard]] bool available() const { return availability() == Availability::Available; }
  /// The server's refusal with its remedy, for a condition. Empty if there is none.
  [[nodiscard]] std::string problem() const;
  /// Called whenever `availability` changes.
  void on_availability(std::function<void()> handler) {
    entry_->availability_handlers.push_back(std::move(handler));
  }

 protected:
  OptionalCache(Caches& caches, Caches::Entry& entry) : caches_(&caches), entry_(&entry) {}
  [[nodiscard]] informer::Reflector& reflector() const { return *entry_->reflector; }

 private:
  Caches* caches_;
  Caches::Entry* entry_;
};

template <class T>
class OptionalInformer : public OptionalCache {
 public:
  informer::Informer<T>& operator*() const { return static_cast<informer::Informer<T>&>(reflector()); }
  informer::Informer<T>* operator->() const { return &**this; }

 private:
  friend class Caches;
  OptionalInformer(Caches& caches, Caches::Entry& entry) : OptionalCache(caches, entry) {}
};

}  // namespace lbo::runtime
