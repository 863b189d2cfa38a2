#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <boost/json/object.hpp>

#include "informer/kube/time.hpp"
#include "informer/object.hpp"
#include "operator/api/field.hpp"
#include "operator/api/names.hpp"

namespace lbo::api {

/// Tells one spec of an object from the next. The generation alone would not, after an etcd restore.
struct SpecRevision {
  std::int64_t generation = 0;
  /// Of the spec and the UID.
  std::size_t hash = 0;
  friend bool operator==(const SpecRevision&, const SpecRevision&) = default;
};

/// What our three kinds have in common.
struct CustomObject : informer::Object {
  std::int64_t generation = 0;
  std::optional<kube::Time> created;
  /// Waiting for someone's finalizer. It counts as gone.
  bool deleting = false;
  /// As stored, to compare with the next one.
  boost::json::object status;
  /// What is wrong with the spec, by field. The spec's values then mean nothing.
  std::optional<std::string> invalid;

  [[nodiscard]] SpecRevision revision() const { return {generation, spec_hash_}; }

 protected:
  /// Fills the members above, and calls `read_spec` for the rest.
  void read(
      kube::JsonValue json,
      boost::compat::function_ref<void(const Field& spec, const boost::json::object& annotations)> read_spec);

 private:
  std::size_t spec_hash_ = 0;
};

}  // namespace lbo::api
