#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "informer/kube/symbol.hpp"
#include "informer/object.hpp"
#include "operator/runtime/namespaces.hpp"

namespace lbo::cli {

/// Which clients wrote a node's labels and taints, by its `managedFields`.
struct NodeWriters : informer::Object {
  struct Writer {
    kube::Symbol manager;
    std::vector<kube::Symbol> labels;
    /// Taints are one field, so this is the client that last changed any of them.
    bool taints = false;
  };
  std::vector<Writer> writers;

  static NodeWriters decode(kube::JsonValue json);

  /// Why `export` leaves the mark out, in words that follow "since"; nothing if it counts as set by hand.
  [[nodiscard]] std::optional<std::string> why_not_label(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> why_not_taint(std::string_view key) const;
};

}  // namespace lbo::cli
