#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "informer/informer.hpp"
#include "operator/desired/decision.hpp"
#include "operator/runtime/environment.hpp"

namespace lbo::desired {

struct Kind {
  kube::Resource resource;
  kube::Detail detail = kube::Detail::Metadata;
};

/// What stands between a set and the cluster after one pass. Each text is a line for people.
struct Shortfall {
  /// The objects that another controller owns. No event tells when that ends.
  std::vector<std::string> foreign;
  std::vector<std::string> failed;
  /// What is only a matter of time.
  std::vector<std::string> pending;
  /// Set if the pass should be repeated after a back-off.
  std::optional<kube::Error> retry;
};

/// Makes the cluster hold exactly the objects that each owner should have.
class DesiredSets {
 public:
  struct Options {
    /// For the log.
    std::string controller;
    /// Objects are written in this order of kinds, and pruned in the reverse.
    std::vector<Kind> kinds;
    /// Only what matches is cached, so every object's body must.
    std::string label_selector;
  };

  DesiredSets(runtime::Environment& environment, Options options);

  /// Called with an owner's key when one of its objects changes in a way that matters, and for each owner
  /// that has objects at start.
  void on_change(const std::function<void(const std::string& owner_key)>& notify);

  /// From the cache.
  [[nodiscard]] std::shared_ptr<const LiveObject> find(const kube::Target& target) const;

  /// Sends no request if nothing differs. One object's failure does not stop the others.
  http::Task<Shortfall> sync(Owner owner, std::vector<Object> objects);

 private:
  struct Watched : Kind {
    informer::Informer<LiveObject>* informer = nullptr;
  };
  struct Write;
  struct Prune;
  class Pass;

  [[nodiscard]] const Watched& watched(const kube::Resource& resource) const;

  runtime::Environment& environment_;
  std::string controller_;
  std::vector<Watched> kinds_;
};

}  // namespace lbo::desired
